"""`ReadPlan`: every decision about how a study's tables are read, and its file, reading.yaml."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import PositiveFloat

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.migrations import NEWEST_FORMAT
from fairrefuse.base.storage import write_text
from fairrefuse.base.yaml_limits import read_yaml
from fairrefuse.config import parse_params
from fairrefuse.config.types import Name, Section, Word

_HEADER = """\
# How this study's data is read. `fairrefuse use` writes this file, and `fairrefuse check` shows it.
# To correct a decision, edit it here: an edit overrules what fairrefuse infers, and the report names it.
# The checks for leaks come afterwards, and may still set a listed feature aside.
# Leave `inferred` alone. It is how an edit is told from a change in the data.
"""


class SubjectsPlan(Section):
    """The columns of the table of samples.

    Args:
        id: The column of the samples' ids.
        person: The column that says whose each sample is.
        visit: The column that tells a person's samples apart, where they have no ids of their own.
        label: The column of labels or scores.
        date_order: Whether the labels' dates start with the day or the month.
    """

    id: Word | None = None
    person: Word | None = None
    visit: Word | None = None
    label: Word | None = None
    date_order: str | None = None


class ModalityPlan(Section):
    """How one modality's tables become recordings. None is a decision that has not been made.

    Args:
        id: The column of ids, in a table of many samples.
        visit: The column that, with a person's id, names a sample.
        id_words: How many words of a file's name are the id, where a sample has several files.
        long: The columns of types and of values, in a long table.
        sequence: Whether a sample has frames, rather than one row.
        time: The column that orders the frames, or a date and a clock time.
        dated_by: Likewise, what says when a single row was taken. It is read where labels have dates.
        time_format: How to read either, as in `reading.time_format`.
        features: In order. `diet=vegan` is 1 where the column `diet` holds that word.
        unused: The other columns, each with its reason.
        missing: Each feature's codes for a missing value.
        padded: Whether rows of zeros are cut from the ends of recordings.
        epoch: The seconds in a frame, for wrist devices' exports.
        least_coverage: The share of a window's days, or hours, that must have data. With less it is missing.
    """

    id: Word | None = None
    visit: Word | None = None
    id_words: int | None = None
    long: list[Word] | None = None
    sequence: bool | None = None
    time: list[Word] | None = None
    dated_by: list[Word] | None = None
    time_format: str | None = None
    features: list[Word] | None = None
    unused: dict[Word, str] = {}
    missing: dict[Word, list[float]] | None = None
    padded: bool | None = None
    epoch: PositiveFloat | None = None
    least_coverage: float | None = None

    def with_(self, **decisions: Any) -> Self:
        return self.model_copy(update=decisions)


class ReadPlan(Section):
    """Every decision about a user's files. It names columns and common values, and never a person or a file.

    Training infers it, the study shows it, and the model stores it and applies it to new people.

    Args:
        format: The version of the stored form.
        subjects: The table of samples.
        modalities: Each modality that is not extracted from recordings.
        preferred_rows: Which of a new sample's rows to read where it has a choice, as among its visits.
        inferred: A digest of each decision as it was inferred, before any correction.
    """

    format: int = NEWEST_FORMAT
    subjects: SubjectsPlan = SubjectsPlan()
    modalities: dict[Name, ModalityPlan] = {}
    preferred_rows: dict[Word, Word] = {}
    inferred: dict[str, str] = {}

    def for_model(
        self,
        features: Mapping[str, Sequence[str]],
        sequences: Mapping[str, bool],
        where: Mapping[str, str] | None = None,
    ) -> Self:
        """The plan that a model stores.

        Args:
            features: What the model takes in each modality, after the checks set some columns aside.
            sequences: Whether it takes frames in each.
            where: The conditions that chose its training rows. One that names a person is not stored.
        """
        modalities = {
            name: self.modalities.get(name, ModalityPlan()).with_(
                features=list(own), sequence=sequences[name], unused={}
            )
            for name, own in features.items()
        }
        ids = {name.casefold() for name in (self.subjects.id, self.subjects.person) if name}
        preferred = {column: value for column, value in (where or {}).items() if column.casefold() not in ids}
        return self.model_copy(update={"modalities": modalities, "preferred_rows": preferred, "inferred": {}})

    def as_data(self) -> dict[str, Any]:
        """Plain data with the decisions that were made, which `model_validate` reads back."""
        return {"format": self.format, **self.model_dump(mode="json", exclude_defaults=True)}


def read_plan(path: Path) -> ReadPlan:
    """The plan that a study keeps at `path`. Without the file, nothing is decided."""
    plan = parse_params(ReadPlan, (read_yaml(path) if path.is_file() else None) or {}, origin=str(path))
    if plan.format > NEWEST_FORMAT:
        raise FairReFuseError(f"{path} has format {plan.format}. Install a newer fairrefuse.")
    return plan


def write_plan(plan: ReadPlan, path: Path) -> None:
    write_text(_HEADER + _as_yaml(plan.as_data()), path)


def plan_text(plan: ReadPlan) -> str:
    """The decisions, as `fairrefuse check` shows them. It is empty if there are none."""
    decisions = {key: value for key, value in plan.as_data().items() if key not in ("format", "inferred")}
    return _as_yaml(decisions) if decisions else ""


class _Dumper(yaml.SafeDumper):
    """Lists fill their lines, and each key has a line of its own, which keeps a diff short."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)
)


def _as_yaml(content: Mapping[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
