"""Sources, extractors, encoders, debiasing variants, fusion rules and experts, found by name.

An entry is one file: in its kind's folder of this package, or in the study's `plugins/<kind>/`.
Nothing is imported until it is used, so a stage depends only on the entries that it runs.
"""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.library import PACKAGE, digest

Kind = Literal["sources", "extractors", "encoders", "variants", "rules", "experts"]

# Each kind's built-in folder, and the names that its entries must define.
KINDS: dict[Kind, tuple[str, tuple[str, ...]]] = {
    "sources": ("sources", ("preset", "open_cohort")),
    "extractors": ("recordings/extractors", ("READS", "extract")),
    "encoders": ("networks/encoders", ("Encoder",)),
    "variants": ("networks/debiasing/variants", ("Variant",)),
    "rules": ("fusion/rules", ("fit", "score")),
    "experts": ("fusion/plus/experts", ("score",)),
}


def entries(kind: Kind) -> dict[str, Path]:
    """A plugin hides a built-in entry of its name, which a later version may have added."""
    return _built_in(kind) | _entries_in(paths.PLUGINS / kind, kind)


@cache
def _built_in(kind: Kind) -> dict[str, Path]:
    return _entries_in(PACKAGE / KINDS[kind][0], kind)


def _entries_in(folder: Path, kind: Kind) -> dict[str, Path]:
    files = sorted(folder.glob("[!_.]*.py"))
    return {file.stem.replace("_", "-") if kind == "sources" else file.stem: file for file in files}


def locate(kind: Kind, name: str) -> Path:
    """The entry's file. An unknown name is refused with the known ones."""
    known = entries(kind)
    if name not in known:
        raise FairReFuseError(
            f"'{name}' is not among the {kind}: {', '.join(known)}. "
            f"Choose one of those, or add your own in {paths.PLUGINS / kind}/."
        )
    return known[name]


def is_plugin(kind: Kind, name: str) -> bool:
    """Whether the entry is the study's own."""
    return not locate(kind, name).is_relative_to(PACKAGE)


def file_digest(kind: Kind, name: str) -> str:
    """The SHA-256 of the entry's file."""
    return hashlib.sha256(locate(kind, name).read_bytes()).hexdigest()


def load(kind: Kind, name: str, parameters: Mapping[str, Any] | None = None) -> ModuleType:
    """The entry's module. A plugin that defines `Parameters` finds the given values in `parameters`."""
    file = locate(kind, name)
    if file.is_relative_to(PACKAGE):
        return importlib.import_module(f"fairrefuse.{KINDS[kind][0].replace('/', '.')}.{file.stem}")
    # A module for each content and setting, so that two models in one process do not share them.
    module_name = f"fairrefuse_plugins.{kind}.{file.stem}_{digest([file], repr(parameters or {}))}"
    if module_name not in sys.modules:
        _import_plugin(kind, file, module_name, parameters or {})
    return sys.modules[module_name]


def _import_plugin(kind: Kind, file: Path, module_name: str, parameters: Mapping[str, Any]) -> None:
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(file.resolve())
    try:
        exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
        if missing := [name for name in KINDS[kind][1] if not hasattr(module, name)]:
            raise NameError(f"it must define {' and '.join(missing)}")
        if schema := parameter_schema(module):
            vars(module)["parameters"] = schema(**parameters)
    except Exception as error:
        del sys.modules[module_name]
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == module.__file__]
        line = f", line {own[-1].lineno}," if own else ""
        raise FairReFuseError(f"{file}{line} cannot be loaded: {error}. Correct it.") from error


def parameter_schema(module: ModuleType) -> Any:
    """The pydantic model that a plugin declares as `Parameters`, or None."""
    schema = getattr(module, "Parameters", None)
    return schema if hasattr(schema, "model_validate") else None
