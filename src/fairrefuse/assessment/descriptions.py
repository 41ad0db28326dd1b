"""What a report says of the methods, the model, the people and the data, beside what it measures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fairrefuse.assessment.plain import INLINE, OPTIONAL
from fairrefuse.base.version import __version__


@dataclass(frozen=True)
class Correction:
    """How a method was corrected for groups."""

    further_attributes: list[str]
    runs: int
    runs_corrected: int
    uncorrected: str | None  # the same method without it, if the study ran that


@dataclass(frozen=True)
class MethodDetails:
    """What a method is. The defaults are those of a user's own predictions."""

    variant: str | None = None
    rule: str = "own"
    modality: str | None = None
    k: int | None = None
    strength: float | None = None
    sweep: bool = False
    needs_group: bool = False
    calibrated: bool | None = field(default=None, metadata=OPTIONAL)
    experts: list[str] = field(default_factory=list)  # the learners that `plus` blends
    inputs: list[str] | None = field(
        default=None, metadata=OPTIONAL
    )  # of a baseline without features, in words
    fitting_positives: int | None = None
    correction: Correction | None = None
    length_adjusted: list[str] = field(default_factory=list)  # the modalities whose length was balanced out


def controls(methods: Mapping[str, MethodDetails]) -> Iterator[tuple[str, str]]:
    """Each CID method's name, with that of the same method trained on shuffled groups."""
    by_variant: dict[tuple[str, str | None], dict[str | None, str]] = {}
    for name, details in methods.items():
        if not details.sweep:
            by_variant.setdefault((details.rule, details.modality), {})[details.variant] = name
    for names in by_variant.values():
        if "cid" in names and "cid_shuffled" in names:
            yield names["cid"], names["cid_shuffled"]


@dataclass(frozen=True)
class ModalityDescription:
    sequence: bool
    summaries: list[str]  # the statistics that some sequence was long enough for
    samples_without: int
    missing_values: int
    empty_frames: int


@dataclass(frozen=True, kw_only=True)
class ModelDescription:
    """The exported model, without the settings that may name a user's files."""

    method: str
    variant: str | None
    rule: str
    threshold: float
    source: str | None
    attribute: str | None
    people: dict[str, int]  # by split
    runs: int | None
    features: dict[str, int]  # how many each modality has
    settings: dict[str, Any]  # as in params.yaml
    refitted: bool
    corrected: list[str] | None  # None where an older model does not say
    sequences: list[str] | None  # only a study knows which modalities are sequences
    predictors: dict[str, list[str]]
    modalities: dict[str, ModalityDescription]  # empty for a second cohort
    label_rule: str | None


@dataclass(frozen=True)
class FlowStep:
    step: str
    reason: str
    people: int
    positive_people: int | None
    samples: int


@dataclass(frozen=True)
class Characteristic:
    """A row of a paper's first table."""

    characteristic: str
    level: str
    everyone: str
    negative: str
    positive: str


@dataclass(frozen=True)
class Participants:
    flow: list[FlowStep] = field(default_factory=list)
    characteristics: list[Characteristic] = field(default_factory=list)


@dataclass(frozen=True)
class Note:
    """A finding, without its samples."""

    kind: str
    message: str
    warning: bool = False


@dataclass(frozen=True)
class Decision:
    """Something that a check set aside or, with the `parameter` that did it, a check that was overruled."""

    kind: str
    message: str
    parameter: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class DataTable:
    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]
    private: bool = False  # such a table never reaches a report


@dataclass(frozen=True)
class OverTime:
    """How a study treats time. The durations are as in params.yaml."""

    split_by: Literal["person", "time"] = "person"
    window: str | None = None
    gap: str | None = None
    usual_level: bool = False


@dataclass(frozen=True)
class DataDescription:
    """What the checks found."""

    findings: list[Note] = field(default_factory=list)
    official_split: Literal["used", "dissolved", "none"] = "none"
    excluded: int = 0
    tables: list[DataTable] = field(default_factory=list)
    extractors: dict[str, Any] = field(default_factory=dict)  # by modality
    overrides: list[Decision] = field(default_factory=list)
    set_aside: list[Decision] = field(default_factory=list)
    over_time: OverTime = field(default_factory=OverTime)
    label_items: list[str] = field(default_factory=list)  # the columns whose sum is the score
    reversed_items: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class StudyRecord:
    cohort_people: int
    modalities: list[str]
    folds: int
    partitions: int = 1  # the draws of the folds that the seeds used
    seeds: list[object]
    fold_by: str | None
    lr: float | None
    batch_size: int | None
    epochs: int | None
    split_seed: int | None
    consistency_k: int
    predictions_sha256: str


@dataclass(frozen=True)
class Provenance:
    version: str = __version__
    study: StudyRecord | None = field(default=None, metadata=INLINE)
