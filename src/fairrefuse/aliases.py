"""The import paths of version 0.1, for the plugins and programs that were written against it."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# Old module or package: its new home. What lies under a package moves with it, unless it is listed.
MOVED = {
    **{name: f"core.{name}" for name in ("embedded", "errors", "registry", "storage")},
    "consistency": "fusion.consistency",
    "layout": "core.paths",
    "roster": "core.fold",
    "fairness": "evaluation",
    "fairness.figures": "evaluation.metrics",
    "features": "core",
    "features.tables": "core.feature_tables",
    "ingest": "data",
    "models": "encoders",
    "models.cid": "debiasing.cid",
    "models.head": "debiasing.head",
    "models.cross_attention": "encoders.layers.cross_attention",
    "deploy": "model",
    "deploy.model": "model.stored",
    "deploy.predict": "pipeline.predict",
    "reading": "data.formats",
    "report.audit": "pipeline.audit",
    "rules": "fusion.rules",
    "sources": "data.sources",
    "variants": "debiasing.variants",
}
RENAMED = {"Bank": "NeighbourBank", "Figures": "Metrics", "Roster": "Fold", "figures_of": "metrics_of"}


def install() -> None:
    """Last in line, so that Python asks it only for a module that does not exist."""
    sys.meta_path.append(_OldPaths())


class _OldPaths:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        top, dot, rest = old.partition(".")
        new = MOVED.get(old) or (top in MOVED and MOVED[top] + dot + rest)
        if package != "fairrefuse" or not new or not find_spec(f"fairrefuse.{new}"):
            return None
        return ModuleSpec(name, self, loader_state=f"fairrefuse.{new}", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's default module will do."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        home = vars(importlib.import_module(module.__spec__.loader_state))
        vars(module).update({name: it for name, it in home.items() if not name.startswith("__")})
        vars(module).update({old: home[new] for old, new in RENAMED.items() if new in home})
