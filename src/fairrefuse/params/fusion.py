"""What the refnet stage reads."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fairrefuse.params.base import Amount, PluginValues, Section, Share, View, distinct
from fairrefuse.params.methods import Names, ProbeParams, Sweep

Baseline = Literal["logistic", "length"]
Rows = Literal["validation", "train", "cross_fit"]


Strength = Annotated[Amount, Field(le=2)]


class PlusSettings(Section):
    strength: Strength = 1.0
    frontier: Annotated[list[Strength], AfterValidator(distinct)] = Field(default=[0.0, 0.5, 1.5])
    attributes: Annotated[list[str], AfterValidator(distinct)] = Field(default=[])
    smoothing: Share = 0.6
    recall: Annotated[Share, Field(gt=0)] | None = None


class FusionSettings(Section):
    rows: Rows = "validation"
    balanced: bool = True
    threshold: Literal["argmax", "balanced_accuracy"] = "argmax"
    balance_lengths: bool = True
    plus: PlusSettings = PlusSettings()


class SweptConsistency(View):
    sweep: Sweep = Field(default=[])


class RulePlugins(View):
    rules: PluginValues = Field(default={})


class FusionParams(ProbeParams):
    cross_attention: Names = Field(default=[])
    baselines: Annotated[list[Baseline], AfterValidator(distinct)] = Field(default=["logistic"])
    consistency: SweptConsistency = SweptConsistency()
    fusion: FusionSettings = FusionSettings()
    plugins: RulePlugins = RulePlugins()
