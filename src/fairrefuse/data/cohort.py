"""What a source hands to ingest.

A source is a module with two functions:

    open_cohort(params: IngestParams, *, labelled: bool) -> Cohort
    preset(path: Path | None) -> dict    # what `fairrefuse use` writes into params.yaml

With `labelled=False` the people are only to be scored, and need no label or attribute.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.formats.limits import LimitError


class UnreadableSampleError(FairReFuseError):
    """One sample's files cannot be read. Ingest leaves it out by name, unless `reading.strict`."""


@contextmanager
def unreadable_sample() -> Iterator[None]:
    """Confine the faults met in this block to the sample that is being read."""
    try:
        yield
    except LimitError:
        raise
    except FairReFuseError as error:
        raise UnreadableSampleError(str(error)) from None


@dataclass(frozen=True)
class Finding:
    """Something about the data that its user should know.

    `message` is one plain sentence and names nobody, since reports show it. Ids go in `samples`.
    """

    kind: str
    message: str
    warning: bool = True
    samples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cohort:
    """People, and a way to read their features one sample at a time.

    `subjects` has `sample_id`, `label` (0, 1 or missing) and attribute columns; optionally
    `person_id` and `split` (train, validation, test). `read` takes a sample id, and leaves out
    the modalities which that sample lacks. It may add to `findings`: those with one message are merged.
    """

    subjects: pd.DataFrame
    read: Callable[[str], Mapping[str, Recording]]
    findings: list[Finding] = field(default_factory=list)
    threaded: bool = False  # `read` is slow, and safe to call from several threads
