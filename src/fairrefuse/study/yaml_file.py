"""Reading and writing YAML with its comments and layout kept."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.yaml_limits import checked_yaml


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes = True
    editor.indent(mapping=2, sequence=4, offset=2)
    editor.width = 2**16
    editor.representer.add_representer(
        type(None), lambda representer, _: representer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return editor


def load(file: Path) -> Any:
    """A file's document, which remembers its comments and layout."""
    try:
        document = _editor().load(checked_yaml(file))
    except (YAMLError, ValueError) as error:
        raise FairReFuseError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(document, Mapping):
        raise FairReFuseError(f"{file} holds no keys. Restore it from git.")
    return document


def dump(document: Any) -> str:
    """The document as text."""
    text = io.StringIO()
    _editor().dump(document, text)
    return text.getvalue()
