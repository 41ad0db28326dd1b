"""Editing params.yaml, with its comments and layout kept."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from fairrefuse.core.storage import write_text
from fairrefuse.params.base import Section, parse_params
from fairrefuse.params.study import StudyParams
from fairrefuse.study.yaml_file import dump, load

Key = tuple[str, ...]


def leaves(settings: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def assign(document: Any, key: Key, value: Any) -> None:
    for name in key[:-1]:
        if not isinstance(document.get(name), Mapping):
            document[name] = {}
        document = document[name]
    if key[-1] in document and document[key[-1]] == value:
        return
    document[key[-1]] = _styled(value)
    # ruamel keeps a comment's column, so it would drift as the value's length changes and changes back.
    comment = getattr(getattr(document, "ca", None), "items", {}).get(key[-1], [None] * 3)[2]
    if comment is not None and comment.value.startswith("#"):
        comment.value, comment.column = " " + comment.value, 0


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


def validate(document: Any, params_file: Path) -> StudyParams:
    """The parameters as the stages would read them from this document."""
    return parse_params(StudyParams, yaml.safe_load(dump(document)), origin=str(params_file))


def add_missing_keys(params_file: Path) -> int:
    """Write in a newer version's or a plugin's keys, at their defaults: DVC tracks only what is written."""
    document = load(params_file)
    params = validate(document, params_file)
    missing = dict(_missing(document, params))
    for (kind, name), own in params.plugin_parameters(str(params_file)).items():
        missing |= _missing(getattr(params.plugins, kind).get(name, {}), own, ("plugins", kind, name))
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
