"""The `consistency` and `fusion` blocks."""

from typing import Annotated, Literal

from pydantic import Field

from fairrefuse.config.types import Amount, Count, Distinct, Name, Settings, Share

Baseline = Literal["logistic", "length", "demographics", "last_score", "conditions"]
Rows = Literal["validation", "train", "cross_fit"]
NeighbourCount = Annotated[Count, Field(le=1000)]
Strength = Annotated[Amount, Field(le=2)]


class ConsistencySettings(Settings):
    k: NeighbourCount = 5
    """The number of neighbours, for RefNet and for the metric."""
    space: Literal["embedding", "inputs"] = "embedding"
    """Where RefNet's neighbours are found: embedding, or the pooled inputs."""
    soft: bool = False
    """Compare probabilities instead of decisions."""
    search: Literal["exact", "approximate"] = "exact"
    """exact, or approximate for large cohorts."""
    sweep: Distinct[NeighbourCount] = []
    """More values of k. Each is a method, such as `fairrefuse_k10`."""


class PlusSettings(Settings):
    experts: Annotated[Distinct[Name], Field(min_length=1)] = ["ridge", "plain_ridge", "curves", "trees"]
    """The learners that are blended with the encoders: ridge, plain_ridge, curves, trees, or plugins."""
    strength: Strength = 1.0
    """0 leaves the groups' gap, 1 closes it, and up to 2 overshoots."""
    frontier: Distinct[Strength] = [0.0, 0.5, 1.5]
    """More strengths, for the report. Each is a method, such as `fairrefuse_plus_at_50`."""
    attributes: Distinct[str] = []
    """More columns to correct, besides `data.attribute`. Each costs some accuracy."""
    smoothing: Share = 0.0
    """The neighbours' share of a score. Above 0, the model stores a row for each training sample."""
    recall: Annotated[Share, Field(gt=0)] | None = None
    """The recall to aim for. `null`: the threshold maximises balanced accuracy."""


class FusionSettings(Settings):
    rows: Rows = "validation"
    """Who fits the rules: validation, train, or cross_fit. That is both, and needs `train.cross_fit`."""
    balanced: bool = True
    """Weight both classes equally."""
    threshold: Literal["argmax", "balanced_accuracy"] = "argmax"
    """argmax cuts at 0.5; balanced_accuracy maximises that metric."""
    balance_lengths: bool = True
    """Where a recording's length predicts the label, weight that away in fusion."""
    plus: PlusSettings = PlusSettings()
