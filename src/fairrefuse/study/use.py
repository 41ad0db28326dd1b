"""Point a study at other data, by rewriting params.yaml."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from fairrefuse import layout, registry
from fairrefuse.errors import FairReFuseError
from fairrefuse.ingest.samples import build_samples
from fairrefuse.ingest.stream import open_source
from fairrefuse.params.base import load_params, parse_params
from fairrefuse.params.ingest import IngestParams
from fairrefuse.params.study import StudyParams
from fairrefuse.storage import write_text

Key = tuple[str, ...]

_ALWAYS_RESET: list[Key] = [("modalities",), ("data", "attribute"), ("data", "reference")]


def use_source(
    source: str,
    path: Path | None,
    *,
    attribute: str | None = None,
    reading: Mapping[str, Any] | None = None,
    params_file: Path = layout.PARAMS,
) -> IngestParams:
    """Undo the earlier source's settings and write this one's. The file changes only if the source opens.

    `reading` holds keys of that section; those that are None stay as they are.
    """
    if path is not None and (params_file.parent / layout.SAMPLES).resolve().is_relative_to(_absolute(path)):
        raise FairReFuseError(
            f"{_absolute(path)} holds this study's outputs, so DVC cannot depend on it. "
            "Move the data into a folder of its own, such as data/raw."
        )
    text, params = _rewrite(_load(params_file), source, path, attribute, reading, params_file)
    build_samples(open_source(params, labelled=True), params)
    write_text(text, params_file)
    return params


def preview_source(
    source: str | None, path: Path | None, *, attribute: str | None, reading: Mapping[str, Any]
) -> IngestParams:
    """The parameters that `use_source` would leave, even outside a study. No source means the study's."""
    if source is None:
        params = load_params(IngestParams).model_dump()
        params["data"]["attribute"] = attribute or params["data"]["attribute"]
        params["reading"] |= {key: value for key, value in reading.items() if value is not None}
        return parse_params(IngestParams, params, origin="The options")
    document = _load(layout.PARAMS) if layout.PARAMS.exists() else {}
    return _rewrite(document, source, path, attribute, reading, layout.PARAMS)[1]


def _absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def _rewrite(
    document: Any,
    source: str,
    path: Path | None,
    attribute: str | None,
    reading: Mapping[str, Any] | None,
    params_file: Path,
) -> tuple[str, IngestParams]:
    defaults = dict(_leaves(StudyParams().model_dump(mode="json")))
    changes = {key: defaults[key] for key in [*_ALWAYS_RESET, *_earlier_preset(document)] if key in defaults}
    changes |= _leaves(_source_settings(source, path))
    if attribute is not None and attribute != changes["data", "attribute"]:
        # The preset's reference is a group of the preset's attribute.
        changes |= {("data", "attribute"): attribute, ("data", "reference"): None}
    changes |= {("reading", key): value for key, value in (reading or {}).items() if value is not None}
    for key, value in changes.items():
        _assign(document, key, value)

    text = io.StringIO()
    _editor().dump(document, text)
    content = yaml.safe_load(text.getvalue())
    parse_params(StudyParams, content, origin=str(params_file))
    return text.getvalue(), parse_params(IngestParams, content, origin=str(params_file))


def _source_settings(source: str, path: Path | None) -> dict[str, Any]:
    module = registry.load("sources", source)
    if path is not None:
        path = _absolute(path)
        if not path.exists():
            raise FairReFuseError(f"{path} does not exist. Give the place of the {source} data.")
    settings = module.preset(path)
    place = {"source": source, "path": (path or layout.NO_PATH).as_posix()}
    return {**settings, "data": place | settings.get("data", {})}


def _earlier_preset(document: Any) -> list[Key]:
    data = document.get("data")
    if isinstance(data, Mapping):
        path = Path(str(data.get("path")))
        # Its files or its plugin may be gone, which is a good reason to switch.
        with suppress(FairReFuseError, OSError):
            preset = registry.load("sources", str(data.get("source"))).preset
            return [key for key, _ in _leaves(preset(None if path == layout.NO_PATH else path))]
    return []


def _leaves(settings: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _assign(document: Any, key: Key, value: Any) -> None:
    for name in key[:-1]:
        if not isinstance(document.get(name), Mapping):
            document[name] = {}
        document = document[name]
    if key[-1] in document and document[key[-1]] == value:
        return
    if isinstance(value, str) and not _reads_as_itself(value):
        value = SingleQuotedScalarString(value)
    if isinstance(value, list):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    document[key[-1]] = value
    # ruamel keeps a comment's column, so it would drift as the value's length changes and changes back.
    comment = getattr(getattr(document, "ca", None), "items", {}).get(key[-1], [None] * 3)[2]
    if comment is not None and comment.value.startswith("#"):
        comment.value, comment.column = " " + comment.value, 0


def _reads_as_itself(text: str) -> bool:
    """ruamel leaves a word such as `no` bare, which PyYAML then reads as a flag."""
    return not text.isalpha() or yaml.safe_load(text) == text


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 2**16
    editor.representer.add_representer(
        type(None), lambda representer, _: representer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return editor


def _load(params_file: Path) -> Any:
    if not params_file.is_file():
        raise FairReFuseError(f"{params_file} is not here. Run this in a study's folder.")
    try:
        document = _editor().load(params_file.read_bytes())
    except YAMLError as error:
        raise FairReFuseError(f"{params_file} is not valid YAML: {error}") from None
    if not isinstance(document, Mapping):
        raise FairReFuseError(f"{params_file} holds no parameters. Restore it from git.")
    return document
