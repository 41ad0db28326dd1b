"""What `assess` measures. Each class is a part of results.json, under the same names."""

from dataclasses import dataclass, field
from typing import Any, Literal

from fairrefuse.assessment.comparisons import Difference
from fairrefuse.assessment.consistency import Consistency
from fairrefuse.assessment.descriptions import (
    DataDescription,
    MethodDetails,
    ModelDescription,
    Participants,
    Provenance,
)
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.plain import INLINE, OPTIONAL, as_json, as_row
from fairrefuse.assessment.rates import WorstRecall
from fairrefuse.assessment.ratios import Ratio
from fairrefuse.base.storage import FORMAT_VERSION

EVERYONE = "everyone"  # the group of a row that has no attribute
CROSS = " & "  # joins the names of a pair of attributes, and of their groups

Curve = dict[str, list[float]]  # x, y and any limits, by name


@dataclass(frozen=True, kw_only=True)
class GroupResult:
    """One method in one group."""

    people: int
    samples: int
    positive_people: int
    negative_people: int
    rates: dict[str, Estimate] = field(metadata=INLINE)  # by the names in `rates.RATES`
    auc: Estimate
    calibration_gap: Estimate
    ratios: dict[str, Ratio] = field(metadata=INLINE)  # as the attribute's; empty for the reference group


@dataclass(frozen=True, kw_only=True)
class AttributeResult:
    """One method by one attribute, or by a pair of them. Groups too small to publish are only counted."""

    reference: str | None
    ratios: dict[str, Ratio] = field(
        metadata=INLINE
    )  # by the names in `ratios.RATIOS`, then `base_rate_ratio`
    auc_within_groups: Estimate
    worst_group_recall: WorstRecall
    groups: dict[str, GroupResult]
    groups_too_small: int
    groups_withheld: int  # those too small, and any that would give them away

    @property
    def equalised_odds(self) -> Ratio:
        return self.ratios["equalised_odds"]


@dataclass(frozen=True)
class Curves:
    roc: Curve | None
    calibration: Curve | None


@dataclass(frozen=True, kw_only=True)
class MethodResult:
    """Everything about one method. A mere point of a sweep has no curves, and only the main attribute."""

    details: MethodDetails
    people: int
    samples: int
    positive_people: int
    seeds: int
    performance: dict[str, Estimate]
    by_attribute: dict[str, AttributeResult]  # the main attribute, the others, then their pairs
    consistency: Consistency | None = None  # it needs the inputs
    curves: dict[str, Curves] | None = None  # by group of the main attribute

    @property
    def fairness(self) -> AttributeResult:
        """The result by the main attribute."""
        return next(iter(self.by_attribute.values()))

    @property
    def other_attributes(self) -> dict[str, AttributeResult]:
        return dict(list(self.by_attribute.items())[1:])

    def metrics(self, attribute: str | None = None) -> dict[str, Estimate]:
        """Every estimate by name. Those that need groups are by `attribute`, or by the main one."""
        fairness = self.fairness if attribute is None else self.by_attribute[attribute]
        cells = {**self.performance, **as_row(fairness), "consistency": self.consistency}
        return {name: cell for name, cell in cells.items() if isinstance(cell, Estimate)}

    def json_row(self) -> dict[str, Any]:
        row = as_row(self)
        del row["by_attribute"]
        row |= as_row(self.fairness)
        if self.curves is not None or self.details.strength == 0:  # the price of a correction needs them
            row["attributes"] = self.other_attributes
        return {name: cell for name, cell in row.items() if cell is not None or name == "reference"}


@dataclass(frozen=True, kw_only=True)
class GroupRow:
    """Some estimates for one group. For everyone, `attribute` is empty and `group` is EVERYONE."""

    attribute: str
    group: str
    people: int | None = field(default=None, metadata=OPTIONAL)
    positive_people: int | None = field(default=None, metadata=OPTIONAL)
    estimates: dict[str, Estimate] = field(metadata=INLINE)


@dataclass(frozen=True)
class NetBenefit:
    """One point of a decision curve."""

    attribute: str
    group: str
    threshold: float
    decisions: Estimate
    scores: Estimate
    flag_everyone: Estimate


@dataclass(frozen=True)
class Clinical:
    """The main method's errors, predictive values and calibration. Each list starts with everyone."""

    samples: list[GroupRow]
    people: list[GroupRow]  # empty unless a person has several samples
    prevalence: float | None
    at_prevalence: list[GroupRow]
    decision_curve: list[NetBenefit]


@dataclass(frozen=True)
class SeverityBand:
    band: str
    attribute: str
    group: str
    people: int
    flagged: Estimate
    errors: Estimate


@dataclass(frozen=True)
class SeverityGap:
    """How far above the cut-off a group must score, to be flagged as often as its reference is at it."""

    attribute: str
    group: str
    reference: str
    extra_points: Estimate


@dataclass(frozen=True)
class Severity:
    """The main method's decisions by the questionnaire score behind the labels."""

    instrument: str | None
    cutoff: float
    bands: list[SeverityBand]
    gaps: list[SeverityGap]


@dataclass(frozen=True)
class SeverityEstimates:
    """How close the main method's estimates are to the true scores."""

    rows: list[GroupRow]  # everyone first, with `severity_estimates.METRICS`


@dataclass(frozen=True)
class CoursePoint:
    """How far some people are from their own means, on average, at one stage of their series of samples."""

    course: str
    stage: int
    people: int
    true: Estimate
    estimated: Estimate


@dataclass(frozen=True)
class WithinPeople:
    """Whether the main method follows each person's changes, beside whether it tells people apart."""

    rows: list[GroupRow]  # everyone first, with the metrics of `within_people.within_and_between`
    people_who_changed: int  # their label
    courses: list[CoursePoint]
    courses_of: Literal["severity", "label"]  # a label is estimated by the score


@dataclass(frozen=True)
class Withheld:
    people_left_out: int  # of every result, as subtraction would give theirs away
    notes: list[str]


@dataclass(frozen=True)
class InputImportance:
    """The fall in AUC, for the label and for the attribute, when an input is shuffled."""

    modality: str
    feature: str | None  # None for the whole modality
    label: Estimate
    attribute: Estimate


@dataclass(frozen=True)
class Importance:
    rows: list[InputImportance] = field(default_factory=list)
    note: str = ""


@dataclass(frozen=True)
class AddedValue:
    """A baseline, the main method and the two together, on the samples that the baseline applies to."""

    baseline: str
    people: int
    samples: int
    baseline_auc: Estimate
    model_auc: Estimate
    together_auc: Estimate
    added: Estimate  # together minus the baseline alone, paired


@dataclass(frozen=True)
class CorrectionPrice:
    """The main method's metrics, were it corrected for one more attribute."""

    attribute: str
    auc: Estimate
    balanced_accuracy: Estimate
    equalised_odds: Ratio  # by that attribute
    main_equalised_odds: Ratio


@dataclass(frozen=True)
class Probe:
    """How well a linear probe of an embedding tells the `target` group from the rest."""

    variant: str
    modality: str
    target: str
    auc: Estimate


@dataclass(frozen=True)
class WithoutModality:
    method: str
    without: str
    auc: Estimate
    balanced_accuracy: Estimate
    equalised_odds: Ratio
    decisions_changed: Estimate
    logit_shift: Estimate


@dataclass(frozen=True)
class ShiftRow:
    """A feature's median, or a share of people, in the training cohort and in this one."""

    modality: str
    feature: str
    training: float | None
    this_cohort: float | None
    standardised_difference: float | None
    shifted: Literal["yes", "no"] | None


@dataclass(frozen=True)
class PaperRow:
    method: str
    origin: Literal["paper", "this study"]
    metrics: dict[str, Estimate | float | None] = field(metadata=INLINE)


@dataclass(frozen=True)
class PaperComparison:
    rows: list[PaperRow]
    caveats: list[str]


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that is known of some methods' predictions, for a study, a second cohort or an audit.

    It describes no small group, so any part of it may be published.
    """

    kind: Literal["study", "cohort", "audit"] = "audit"
    source: str | None = None
    split: Literal["test", "validation"] | None = None
    name: str | None = field(default=None, metadata=OPTIONAL)  # of a second cohort
    attribute: str  # the main one
    main: str  # the method that the report is about
    baseline: str | None
    tracked: list[str]
    model: ModelDescription | None = None
    methods: dict[str, MethodResult]  # the main one first
    clinical: Clinical
    withheld: Withheld
    severity: Severity | None
    severity_estimates: SeverityEstimates | None = None
    within_people: WithinPeople | None = None
    importance: Importance = field(default_factory=Importance)
    shift: list[ShiftRow] = field(default_factory=list)
    comparisons: list[Difference]
    added_value: list[AddedValue] = field(default_factory=list)  # the strongest baseline first
    correction_prices: list[CorrectionPrice] = field(default_factory=list)
    probe: list[Probe] = field(default_factory=list)
    without_modality: list[WithoutModality] = field(default_factory=list)
    validation: dict[str, dict[str, float | None]] = field(default_factory=dict)  # by method, then metric
    paper: PaperComparison | None = None
    participants: Participants = field(default_factory=Participants)
    data: DataDescription = field(default_factory=DataDescription)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def main_result(self) -> MethodResult:
        return self.methods[self.main]

    def to_json(self) -> dict[str, Any]:
        """The content of results.json, but for the report's `summary`."""
        return {"format": FORMAT_VERSION, **as_json(self)}

    def main_to_json(self) -> dict[str, Any]:
        """The main method's results, as `audit --json` and `evaluate --json` print them."""
        metrics = as_json(self.main_result)
        del metrics["details"]
        return {
            "format": FORMAT_VERSION,
            "attribute": self.attribute,
            **metrics,
            "intersections": [name for name in self.main_result.other_attributes if CROSS in name],
            "severity_estimates": as_json(self.severity_estimates),
            "within_people": as_json(self.within_people),
            "people_left_out": self.withheld.people_left_out,
        }
