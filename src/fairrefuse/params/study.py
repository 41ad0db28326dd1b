"""The whole of params.yaml, with the rules that span its sections. The defaults are the shipped file's."""

from typing import Self, get_args

from pydantic import ConfigDict, field_validator, model_validator

from fairrefuse.core import registry
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.params.export import ModelSettings
from fairrefuse.params.fusion import Baseline, FusionParams
from fairrefuse.params.ingest import IngestParams, SourceChoice
from fairrefuse.params.methods import ConsistencyParams, ConsistencySettings
from fairrefuse.params.report import OwnParams, ReportSettings
from fairrefuse.params.training import TrainParams

PARAMS_FORMAT = 1


class DataSettings(SourceChoice):
    model_config = ConfigDict(extra="forbid")

    reference: str | None = None


class StudyParams(IngestParams, TrainParams, ConsistencyParams, FusionParams, OwnParams):
    model_config = ConfigDict(extra="forbid")

    format: int = PARAMS_FORMAT
    data: DataSettings = DataSettings()
    consistency: ConsistencySettings = ConsistencySettings()  # type: ignore[assignment]
    report: ReportSettings = ReportSettings()
    model: ModelSettings = ModelSettings()

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > PARAMS_FORMAT:
            raise ValueError(f"this fairrefuse reads up to {PARAMS_FORMAT}, so install a newer one")
        return version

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

    @model_validator(mode="after")
    def _names_are_registered(self) -> Self:
        named: list[tuple[str, registry.Kind, list[str]]] = [
            ("data.source", "sources", [self.data.source]),
            ("methods", "variants", list(self.methods)),
            ("cross_attention", "variants", self.cross_attention),
            *((f"methods.{variant}", "rules", rules) for variant, rules in self.methods.items()),
        ]
        for key, kind, names in named:
            for name in names:
                try:
                    registry.locate(kind, name)
                except FairReFuseError as error:
                    raise ValueError(f"`{key}`: {error}".removesuffix(".")) from None
        return self
