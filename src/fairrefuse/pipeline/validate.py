"""The first stage: the checks that need more than params.yaml, and fingerprints of registry entries.

DVC cannot depend on a file that is either built in or in `plugins/`. A stage depends on the
fingerprint of its own entries instead, so editing one variant retrains that variant alone.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from fairrefuse import __version__
from fairrefuse.core import paths, registry
from fairrefuse.core.errors import FairReFuseError, warn
from fairrefuse.core.ignoring import keep_out_of_git
from fairrefuse.core.storage import atomically, write_text
from fairrefuse.fusion.methods import choose_method, plan_methods
from fairrefuse.params.study import StudyParams


def check_plan(params: StudyParams) -> None:
    if not params.data.path.exists():
        raise FairReFuseError(
            f"`data.path` is {params.data.path}, which does not exist. Run `fairrefuse use SOURCE PATH`."
        )
    choose_method(params, params.model.method)
    registry.try_plugins("sources", [params.data.source])
    registry.try_plugins("variants", [*params.methods, *params.cross_attention])
    registry.try_plugins("rules", [rule for rules in params.methods.values() for rule in rules])
    names = [method.name for method in plan_methods(params)] + list(params.own_predictions)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise FairReFuseError(
            f"Two methods are called {repeated[0]}. Rename yours, in `own_predictions` or plugins/."
        )
    with suppress(metadata.PackageNotFoundError):
        if (installed := metadata.version("fairrefuse")) != __version__:
            warn(f"this study runs {__version__}, but {installed} is installed. See `fairrefuse upgrade`.")


def hide_inputs(params: StudyParams) -> None:
    for path in {params.data.path, *params.own_predictions.values()} - {paths.NO_PATH}:
        keep_out_of_git(Path(), path)


def write_plan(params: StudyParams) -> None:
    rules = sorted({rule for rules in params.methods.values() for rule in rules})
    with atomically(paths.PLAN) as draft:
        write_text(_fingerprint("sources", [params.data.source]), draft / "source")
        write_text(_fingerprint("rules", rules), draft / "rules")
        for variant in {*params.methods, *params.cross_attention}:
            write_text(_fingerprint("variants", [variant]), draft / "variants" / variant)


def _fingerprint(kind: registry.Kind, names: Iterable[str]) -> str:
    files = {name: registry.locate(kind, name) for name in names}
    return "".join(
        f"{hashlib.sha256(file.read_bytes()).hexdigest()} {name}\n" for name, file in files.items()
    )
