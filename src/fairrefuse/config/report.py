"""The `report` block."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairrefuse.config.types import Amount, Distinct, Name, OneOrMore, Section, Settings

ComparedFigure = Literal[
    "auc",
    "auc_within_groups",
    "balanced_accuracy",
    "precision",
    "recall",
    "f1",
    "worst_group_recall",
    "statistical_parity",
    "equal_opportunity",
    "false_positive_parity",
    "equalised_odds",
    "equal_accuracy",
]
TrackedFigure = Literal[ComparedFigure, "consistency"]


class Comparison(Section):
    """A claim to test: whether `method` differs from `against` in the metric that `figure` names."""

    method: Name
    against: Name
    figure: ComparedFigure

    @model_validator(mode="after")
    def _two_methods(self) -> Self:
        if self.method == self.against:
            raise ValueError("`method` and `against` should name two methods")
        return self


class ReportSettings(Settings):
    tracked: Distinct[Name] = ["fairrefuse", "fairrefuse_plus", "stacking", "ensemble", "constant"]
    """The methods in metrics/. The report shows them by group. One that did not run is skipped."""
    comparisons: Distinct[Comparison] = [
        Comparison(method="fairrefuse", against="stacking", figure="balanced_accuracy"),
        Comparison(method="fairrefuse", against="stacking", figure="equalised_odds"),
        Comparison(method="fairrefuse_plus", against="fairrefuse", figure="balanced_accuracy"),
        Comparison(method="fairrefuse_plus", against="fairrefuse", figure="equalised_odds"),
    ]
    """Only these yield claims, so name them before you look. A `figure` is `auc`, `auc_within_groups`,
    `balanced_accuracy`, `precision`, `recall`, `f1`, `worst_group_recall` or a fairness ratio."""
    baseline: Name = "stacking"
    """The method that exploratory comparisons are made against."""
    attributes: Distinct[str] | None = None
    """More columns to audit. `null`: the first three that have 2 to 12 values."""
    prevalence: Annotated[Amount, Field(gt=0, lt=1)] | None = None
    """Also give predictive values where this share of people is positive."""
    validation: OneOrMore[TrackedFigure] | None = [
        "auc",
        "auc_within_groups",
        "balanced_accuracy",
        "equalised_odds",
    ]
    """The keys of metrics/validation.json. `null`: all."""
