"""Sources, debiasing variants and fusion rules, found by name.

A module's file is its entry: `<kind>/<name>.py` in this package, or in the study's `plugins/`.
Nothing is imported until it is used, so a stage depends only on the entries that it runs.
"""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Literal

from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError

Kind = Literal["sources", "variants", "rules"]

_PACKAGE = Path(__file__).parent
_REQUIRED = {"sources": ("preset", "open_cohort"), "variants": ("Variant",), "rules": ("fit", "score")}


def entries(kind: Kind) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in (_PACKAGE / kind, paths.PLUGINS / kind):
        for file in sorted(folder.glob("[!_.]*.py")):
            name = file.stem.replace("_", "-") if kind == "sources" else file.stem
            if name in found:
                raise FairReFuseError(f"{file} has the name of a built-in module. Rename the file.")
            found[name] = file
    return found


def locate(kind: Kind, name: str) -> Path:
    known = entries(kind)
    if name not in known:
        raise FairReFuseError(
            f"'{name}' is not among the {kind}: {', '.join(known)}. "
            f"Choose one of those, or add your own in {paths.PLUGINS / kind}/."
        )
    return known[name]


def load(kind: Kind, name: str) -> ModuleType:
    file = locate(kind, name)
    if file.is_relative_to(_PACKAGE):
        return importlib.import_module(f"fairrefuse.{kind}.{file.stem}")
    module_name = f"fairrefuse_plugins.{kind}.{file.stem}"
    loaded = sys.modules.get(module_name)
    if loaded is not None and loaded.__file__ == str(file.resolve()):
        return loaded
    return _import_plugin(kind, file, module_name)


def try_plugins(kind: Kind, names: Iterable[str]) -> None:
    """Import the study's own entries, so that a slip in one shows before any training."""
    for name in names:
        if not locate(kind, name).is_relative_to(_PACKAGE):
            load(kind, name)


def _import_plugin(kind: Kind, file: Path, module_name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(module_name, file.resolve())
    assert spec is not None and spec.loader is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        if missing := [name for name in _REQUIRED[kind] if not hasattr(module, name)]:
            raise NameError(f"it must define {' and '.join(missing)}")
    except Exception as error:
        del sys.modules[module_name]
        own = [it for it in traceback.extract_tb(error.__traceback__) if it.filename == module.__file__]
        line = f", line {own[-1].lineno}," if own else ""
        raise FairReFuseError(f"{file}{line} cannot be loaded: {error}. Correct it.") from error
    return module
