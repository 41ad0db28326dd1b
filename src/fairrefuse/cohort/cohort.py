"""What a source hands to ingest.

A source is a module with two functions:

    open_cohort(params: Params, *, labelled: bool) -> Cohort
    preset(path: Path | None) -> dict    # what `fairrefuse use` writes into params.yaml

With `labelled=False` the people are only to be scored, and need no label or attribute.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.limits import LimitError
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Recording


class UnreadableSampleError(FairReFuseError):
    """One sample's files cannot be read. Ingest leaves it out by name, unless `reading.strict`."""


@contextmanager
def unreadable_sample() -> Iterator[None]:
    """In this block or decorated function, an error leaves out the sample instead of stopping the run."""
    try:
        yield
    except LimitError:
        raise
    except FairReFuseError as error:
        raise UnreadableSampleError(str(error)) from None


# A sample's recording in each modality that it has, or the reason that one cannot be read.
Readings = Mapping[str, Recording | UnreadableSampleError]


def read_each(readers: Mapping[str, Callable[[], Recording]]) -> Readings:
    """A file that cannot be read costs its modality. The sample is unreadable only if they all are."""
    found: dict[str, Recording | UnreadableSampleError] = {}
    for name, read in readers.items():
        try:
            with unreadable_sample():
                found[name] = read()
        except UnreadableSampleError as error:
            found[name] = error
    if found and all(isinstance(reading, UnreadableSampleError) for reading in found.values()):
        raise UnreadableSampleError(" ".join(dict.fromkeys(map(str, found.values()))))
    return found


@dataclass(frozen=True)
class Severity:
    """The questionnaire scores that the labels were cut from.

    Args:
        scores: By sample id.
        column: What the source calls the score.
        cutoff: The lowest positive score.
        instrument: The questionnaire's name, if it is known.
        low: The lowest possible score, if it is known.
        high: The highest.
    """

    scores: pd.Series
    column: str
    cutoff: float
    instrument: str | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cohort:
    """The people of a source, and a function that reads their features one sample at a time.

    Args:
        subjects: One row for each sample, with `sample_id`, `label` (0, 1 or missing) and attribute
            columns. `person_id` and `split` (train, validation or test) are optional.
        read: Takes a sample id and returns its recordings by modality, without those that it lacks.
            An `UnreadableSampleError` in a recording's place costs only that modality.
        findings: What the user should know about the data, and what became of each file and column.
            `read` may append to the list. Findings that differ only in their samples are merged.
        threaded: Set it if `read` is slow, and safe to call from several threads.
        ineligible: How many people the source holds beyond `subjects`, by the reason that they are not in it.
        severity: The scores behind the labels, if there are any.
        extractions: The modalities that are made from recordings. A plugin leaves this to fairrefuse.
        plan: How the files are read, as the plain data of a `ReadPlan`. Set by fairrefuse.
        new_people: Whether the people are only to be scored by a trained model. Set by fairrefuse.

    Example:
        >>> subjects = pd.DataFrame({"sample_id": ["p01", "p02"], "label": [1, 0], "gender": ["f", "m"]})
        >>> def read(sample_id):
        ...     return {"labs": Recording(("iron", "zinc"), np.load(f"{sample_id}.npy"))}
        >>> cohort = Cohort(subjects, read)
    """

    subjects: pd.DataFrame
    read: Callable[[str], Readings]
    findings: list[Finding] = field(default_factory=list)
    threaded: bool = False
    severity: Severity | None = None
    extractions: Mapping[str, Any] = field(default_factory=dict)
    ineligible: Mapping[str, int] = field(default_factory=dict)
    plan: Mapping[str, Any] = field(default_factory=dict)
    new_people: bool = False
