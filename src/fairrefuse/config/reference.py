"""The schema as text: a key's description, the shipped params.yaml, and the reference page."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from fairrefuse.config.extract import ExtractSettings
from fairrefuse.config.params import Params
from fairrefuse.config.types import Section, Settings

_PAGE_START = """# Parameters

Edit `params.yaml`, or run `dvc exp run -S consistency.k=10`. Only the affected stages rerun.
Unknown keys and invalid values are refused. `fairrefuse parameters` prints this page.
"""


def description(block: type[Section], key: str) -> str:
    """What `key` means in `block`, on one line."""
    return " ".join((block.model_fields[key].description or "").split())


def default_params_file() -> str:
    """A params.yaml with every key at its default, and the first sentence of its description."""
    lines = ["# `fairrefuse parameters` describes every key in full.", *_yaml_lines(Params(), "")]
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"


def reference_page() -> str:
    """Every key with its default and its meaning, as Markdown."""
    params = Params()
    parts = [_PAGE_START, _table(params, "", nested=False)]
    parts += ["## `extract`\n", _table(ExtractSettings(), "extract.MODALITY.")]
    for name, block in params:
        if isinstance(block, Settings):
            parts += [f"## `{name}`\n", _table(block, f"{name}.")]
    return "\n".join(parts)


def _yaml_lines(block: Settings, indent: str) -> Iterator[str]:
    for key, value in block.model_dump(mode="json").items():
        summary = description(type(block), key).split(". ")[0].removesuffix(".")
        if isinstance(inner := getattr(block, key), Settings):
            gap = [] if indent else [""]
            yield from [*gap, f"{indent}{key}:", *_yaml_lines(inner, indent + "  "), *gap]
        elif value and isinstance(value, dict):
            yield f"{indent}{key}:  # {summary}"
            yield from (f"{indent}  {name}: {_on_one_line(item)}" for name, item in value.items())
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            yield f"{indent}{key}:  # {summary}"
            yield from (f"{indent}  - {_on_one_line(item)}" for item in value)
        else:
            yield f"{indent}{key}: {_on_one_line(value)}  # {summary}"


def _table(block: Settings, prefix: str, *, nested: bool = True) -> str:
    return "| Key | Default | Meaning |\n|---|---|---|\n" + "".join(_rows(block, prefix, nested))


def _rows(block: Settings, prefix: str, nested: bool) -> Iterator[str]:
    for key, value in block.model_dump(mode="json").items():
        if not isinstance(inner := getattr(block, key), Settings):
            yield f"| `{prefix}{key}` | `{_on_one_line(value)}` | {description(type(block), key)} |\n"
        elif nested:
            yield from _rows(inner, f"{prefix}{key}.", nested)


def _on_one_line(value: Any) -> str:
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**16)
    return listed.strip()[1:-1]
