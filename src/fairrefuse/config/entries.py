"""The sources, extractors, encoders, variants, rules and experts that a study's parameters name."""

from collections.abc import Iterator

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config.params import Params
from fairrefuse.config.parsing import parse_params
from fairrefuse.config.types import Section


def entries_in_use(params: Params) -> Iterator[tuple[str, registry.Kind, str]]:
    """Each key that chooses a registry entry, with the entry's kind and name."""
    yield "data.source", "sources", params.data.source
    for modality, settings in params.extract.items():
        yield f"extract.{modality}", "extractors", settings.extractor
    yield "encoder.sequences", "encoders", params.encoder.sequences
    yield "encoder.rows", "encoders", params.encoder.rows
    for variant in params.cross_attention:
        yield "cross_attention", "variants", variant
    for variant, rules in params.methods.items():
        yield "methods", "variants", variant
        for rule in rules:
            yield f"methods.{variant}", "rules", rule
    for expert in params.fusion.plus.experts:
        yield "fusion.plus.experts", "experts", expert


def require_entries(params: Params, origin: str) -> None:
    """Refuse a name that is neither built in nor a plugin. `origin` starts the message."""
    for key, kind, name in _named(params):
        try:
            registry.locate(kind, name)
        except FairReFuseError as error:
            raise FairReFuseError(f"{origin}: `{key}`: {error}") from None


def plugin_parameters(params: Params, origin: str) -> dict[tuple[registry.Kind, str], Section]:
    """Import the plugins that are named, and give each entry's own parameters, validated."""
    require_entries(params, origin)
    found = {}
    for _, kind, name in _named(params):
        plugin = registry.is_plugin(kind, name) and registry.load(kind, name)
        schema = (plugin and registry.parameter_schema(plugin)) or Section
        given = getattr(params.plugins, kind, {}).get(name, {})
        found[kind, name] = parse_params(schema, given, origin=origin, under=f"plugins.{kind}.{name}")
    return found


def _named(params: Params) -> Iterator[tuple[str, registry.Kind, str]]:
    yield from entries_in_use(params)
    for kind in registry.KINDS:
        for name in getattr(params.plugins, kind, ()):
            yield f"plugins.{kind}", kind, name
