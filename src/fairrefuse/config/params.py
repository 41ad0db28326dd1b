"""The whole of params.yaml: its top-level keys, and the rules that span its blocks."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from fairrefuse.base.migrations import NEWEST_FORMAT
from fairrefuse.config.data import DataSettings
from fairrefuse.config.extract import ExtractSettings
from fairrefuse.config.fusion import Baseline, ConsistencySettings, FusionSettings
from fairrefuse.config.reading import ReadingSettings
from fairrefuse.config.report import ReportSettings
from fairrefuse.config.simulated import SimulatedSettings
from fairrefuse.config.training import EncoderSettings, TrainSettings
from fairrefuse.config.types import Amount, Count, Distinct, Name, Natural, OneOrMore, Settings

# The keys that a model stores, and that `FairReFuseClassifier` takes as `settings`.
MODEL_SETTINGS = (
    "lr",
    "batch_size",
    "epochs",
    "encoder",
    "train",
    "consistency",
    "fusion",
    "reading",
    "extract",
    "plugins",
)

PluginValues = dict[Name, dict[str, Any]]


class PluginSettings(Settings):
    sources: PluginValues = {}
    """Each source plugin's own parameters, under its name."""
    extractors: PluginValues = {}
    """The same, for extractors."""
    encoders: PluginValues = {}
    """The same, for encoders."""
    variants: PluginValues = {}
    """The same, for debiasing variants."""
    rules: PluginValues = {}
    """The same, for fusion rules."""


class ModelSettings(Settings):
    method: Name | None = None
    """The method to export. `null`: `fairrefuse_plus`, or else `fairrefuse`."""


class Params(Settings):
    """A study's parameters. dvc.yaml lists the keys that each stage reads."""

    format: int = NEWEST_FORMAT
    """The version of this file's format."""
    lr: Annotated[Amount, Field(gt=0)] = 0.002
    """Adam's learning rate."""
    batch_size: Count = 32
    """Samples in a batch."""
    epochs: Count = 30
    """The most epochs to train for."""
    seeds: OneOrMore[Natural] = [0]
    """The seeds of training. Each is a run on every fold."""
    folds: Natural = 0
    """Folds by person. 0: the source's own split, or one seeded split."""
    partitions: Annotated[int, Field(ge=1, le=100)] = 1
    """How many times the folds are drawn. Seed s trains on draw s modulo this, so list as many `seeds`."""
    fold_by: str | None = None
    """A column, such as site, whose values are left out in turn. It overrides `folds`."""
    split_by: Literal["person", "time"] = "person"
    """person asks about new people. time asks about the future of known people, and overrides the folds."""
    split_date: date | None = None
    """The first day that a test window may hold, if `split_by` is time. `null`: the last quarter tests."""
    split_seed: Natural = 0
    """The seed of the split."""
    modalities: OneOrMore[Name] = ["audio", "visual"]
    """The modalities to use."""
    extract: dict[Name, ExtractSettings] = {}
    """The modalities that are made from recordings, each with its settings."""
    data: DataSettings = DataSettings()
    methods: Annotated[dict[Name, OneOrMore[Name]], Field(min_length=1)] = {
        "plain": ["stacking", "ensemble", "plus"],
        "cid": ["refnet"],
    }
    """Each debiasing variant, with the fusion rules to join it to. cid with refnet is `fairrefuse`, and plain
    with plus is `fairrefuse_plus`."""
    cross_attention: Distinct[Name] = []
    """Variants of the model that reads all modalities at once."""
    baselines: Distinct[Baseline] = ["logistic", "demographics", "last_score", "conditions"]
    """logistic, length, and, where the data allow, demographics, last_score and conditions. `constant` always
    runs."""
    encoder: EncoderSettings = EncoderSettings()
    train: TrainSettings = TrainSettings()
    consistency: ConsistencySettings = ConsistencySettings()
    fusion: FusionSettings = FusionSettings()
    report: ReportSettings = ReportSettings()
    own_predictions: dict[Name, Path] = {}
    """Your own methods, each as a name and a file of predictions."""
    cohorts: dict[Name, Path] = {}
    """Other labelled cohorts to judge the model on, each as a name and a folder."""
    plugins: PluginSettings = PluginSettings()
    model: ModelSettings = ModelSettings()
    reading: ReadingSettings = ReadingSettings()
    simulated: SimulatedSettings = SimulatedSettings()

    @property
    def cross_validated(self) -> bool:
        return self.split_by == "person" and bool(self.folds or self.fold_by)

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > NEWEST_FORMAT:
            raise ValueError(f"this fairrefuse reads up to {NEWEST_FORMAT}, so install a newer one")
        return version

    @field_validator("folds")
    @classmethod
    def _not_one_fold(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("use 0 for a single split, or 2 or more folds")
        return folds

    @model_validator(mode="after")
    def _cross_fitted_scores_exist(self) -> Self:
        if self.fusion.rows == "cross_fit" and not self.train.cross_fit:
            raise ValueError("`fusion.rows: cross_fit` needs `train.cross_fit: true`")
        return self

    @model_validator(mode="after")
    def _methods_make_sense(self) -> Self:
        for variant, rules in self.methods.items():
            if misplaced := set(rules) & {*get_args(Baseline), "constant"}:
                raise ValueError(f"`methods.{variant}` lists {min(misplaced)}, which belongs in `baselines`")
        if self.cross_attention and len(self.modalities) < 2:
            raise ValueError("`cross_attention` needs two or more `modalities`")
        if "cross_attention" in self.modalities:
            raise ValueError("`modalities` cannot include cross_attention, a model's name: rename its file")
        if self.consistency.sweep and "refnet" not in self.methods.get("cid", []):
            raise ValueError("`consistency.sweep` needs `refnet` in `methods.cid`")
        return self
