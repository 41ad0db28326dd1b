"""The whole of params.yaml, with the rules that span its sections. The defaults are the shipped file's."""

from collections.abc import Iterator
from typing import Self, get_args

from pydantic import ConfigDict, field_validator, model_validator

from fairrefuse.core import registry
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.params.base import Section, parse_params
from fairrefuse.params.evaluate import NamedCohorts
from fairrefuse.params.export import ExportParams
from fairrefuse.params.fusion import Baseline
from fairrefuse.params.ingest import SourceChoice
from fairrefuse.params.report import OwnParams, ReportSettings

PARAMS_FORMAT = 1


class DataSettings(SourceChoice):
    model_config = ConfigDict(extra="forbid")

    reference: str | None = None


class StudyParams(ExportParams, OwnParams, NamedCohorts):
    model_config = ConfigDict(extra="forbid")

    format: int = PARAMS_FORMAT
    data: DataSettings = DataSettings()
    report: ReportSettings = ReportSettings()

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
        for key, kind, name in self.entries():
            try:
                registry.locate(kind, name)
            except FairReFuseError as error:
                raise ValueError(f"`{key}`: {error}".removesuffix(".")) from None
        return self

    def entries(self) -> Iterator[tuple[str, registry.Kind, str]]:
        """Each key that names a registry entry, with the entry's kind and name."""
        yield "data.source", "sources", self.data.source
        yield from ((f"extract.{name}", "extractors", it.extractor) for name, it in self.extract.items())
        yield "encoder.sequences", "encoders", self.encoder.sequences
        yield "encoder.rows", "encoders", self.encoder.rows
        yield from (("cross_attention", "variants", variant) for variant in self.cross_attention)
        for variant, rules in self.methods.items():
            yield "methods", "variants", variant
            yield from ((f"methods.{variant}", "rules", rule) for rule in rules)
        for kind in registry.KINDS:
            yield from ((f"plugins.{kind}", kind, name) for name in getattr(self.plugins, kind))

    def plugin_parameters(self, origin: str) -> dict[tuple[registry.Kind, str], Section]:
        """Import the plugins that are named, and validate their own parameters."""
        found = {}
        for _, kind, name in self.entries():
            plugin = registry.is_plugin(kind, name) and registry.load(kind, name)
            schema = (plugin and registry.parameter_schema(plugin)) or Section
            given = getattr(self.plugins, kind).get(name, {})
            found[kind, name] = parse_params(schema, given, origin=origin, under=f"plugins.{kind}.{name}")
        return found
