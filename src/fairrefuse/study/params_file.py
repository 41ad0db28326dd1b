"""Editing params.yaml, with its comments and layout kept."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from fairrefuse.base.storage import write_text
from fairrefuse.config import Params, Section, parse_params_file
from fairrefuse.config.entries import plugin_parameters, require_entries
from fairrefuse.study.yaml_file import dump, load

Key = tuple[str, ...]


def leaves(settings: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each value in nested settings, with its key."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def assign(document: Any, key: Key, value: Any) -> None:
    """Set a key of a YAML document, and make the blocks above it where they are missing."""
    for name in key[:-1]:
        if not isinstance(document.get(name), Mapping):
            document[name] = {}
        document = document[name]
    if key[-1] in document and document[key[-1]] == value:
        return
    document[key[-1]] = _styled(value)
    comments = getattr(getattr(document, "ca", None), "items", {}).get(key[-1])
    if comments is None:
        return
    # DVC rewrites lists with an item a line. What ruamel keeps for that layout garbles any other.
    comments[3] = None
    # ruamel keeps a comment's column, so it would drift as the value's length changes and changes back.
    if (beside := comments[2]) is not None and beside.value.startswith("#"):
        beside.value, beside.column = " " + beside.value, 0


def _styled(value: Any) -> Any:
    if isinstance(value, str) and not _reads_as_itself(value):
        return SingleQuotedScalarString(value)
    if isinstance(value, dict):
        return CommentedMap({name: _styled(item) for name, item in value.items()})
    if isinstance(value, list):
        value = CommentedSeq(_styled(item) for item in value)
        tables = [item for item in value if isinstance(item, CommentedMap)]
        for line in tables or [value]:
            line.fa.set_flow_style()
    return value


def _reads_as_itself(text: str) -> bool:
    """ruamel leaves a word such as `no` bare, which PyYAML then reads as a flag."""
    return not text.isalpha() or yaml.safe_load(text) == text


def validate(document: Any, params_file: Path) -> Params:
    """The parameters as the stages would read them from this document."""
    params = parse_params_file(yaml.safe_load(dump(document)), params_file)
    require_entries(params, str(params_file))
    return params


def add_missing_keys(params_file: Path) -> int:
    """Write out the keys that the file lacks, keeping its meaning: DVC tracks only what is written."""
    document = load(params_file)
    params = validate(document, params_file)
    missing = dict(_missing(document, params))
    if document.get("format") != params.format:
        missing["format",] = params.format
    for (kind, name), own in plugin_parameters(params, str(params_file)).items():
        missing |= _missing(getattr(params.plugins, kind, {}).get(name, {}), own, ("plugins", kind, name))
    for key, value in missing.items():
        assign(document, key, value)
    if missing:
        write_text(dump(document), params_file)
    return len(missing)


def _missing(block: Mapping[str, Any], section: Section, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in section.model_dump(mode="json").items():
        if name not in block:
            yield (*above, name), value
        elif isinstance(inner := getattr(section, name), Section):
            yield from _missing(block[name], inner, (*above, name))
