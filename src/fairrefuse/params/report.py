"""What the report stage reads."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from fairrefuse.params.base import Amount, Count, Modalities, Name, Natural, Section, View, distinct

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
    method: Name
    against: Name
    figure: ComparedFigure

    @model_validator(mode="after")
    def _two_methods(self) -> Self:
        if self.method == self.against:
            raise ValueError("`method` and `against` should name two methods")
        return self


class ReportSettings(Section):
    tracked: Annotated[list[Name], AfterValidator(distinct)] = Field(
        default=["fairrefuse", "fairrefuse_plus", "stacking", "ensemble", "constant"]
    )
    comparisons: Annotated[list[Comparison], AfterValidator(distinct)] = Field(
        default=[
            Comparison(method="fairrefuse", against="stacking", figure="balanced_accuracy"),
            Comparison(method="fairrefuse", against="stacking", figure="equalised_odds"),
            Comparison(method="fairrefuse_plus", against="fairrefuse", figure="balanced_accuracy"),
            Comparison(method="fairrefuse_plus", against="fairrefuse", figure="equalised_odds"),
        ]
    )
    baseline: Name = "stacking"
    attributes: Annotated[list[str], AfterValidator(distinct)] | None = None
    prevalence: Annotated[Amount, Field(gt=0, lt=1)] | None = None
    validation: Annotated[list[TrackedFigure], Field(min_length=1), AfterValidator(distinct)] | None = None


class ReportedData(View):
    attribute: str = "gender"
    reference: str | None = None


class ReportedConsistency(View):
    k: Count = 5


class OwnParams(View):
    own_predictions: dict[Name, Path] = Field(default={})


class ReportParams(OwnParams):
    modalities: Modalities = Field(default=["audio", "visual"])
    data: ReportedData = ReportedData()
    consistency: ReportedConsistency = ReportedConsistency()
    report: ReportSettings = ReportSettings()
    fold_by: str | None = None
    # Only quoted, in the model card.
    lr: Amount | None = None
    batch_size: Count | None = None
    epochs: Count | None = None
    split_seed: Natural | None = None
