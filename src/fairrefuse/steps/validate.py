"""The first stage: the checks that need more than params.yaml, and hashes of the registry entries in use.

DVC cannot depend on a file that is either built in or in `plugins/`. A stage depends on the
hashes of its own entries instead, so editing one variant retrains that variant alone.
"""

from pathlib import Path

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.ignoring import keep_out_of_git
from fairrefuse.base.storage import atomically, write_text
from fairrefuse.config import Params
from fairrefuse.config.entries import entries_in_use, plugin_parameters
from fairrefuse.fusion.methods import choose_method, plan_methods


def validate(params: Params) -> None:
    if not params.data.path.exists():
        raise FairReFuseError(
            f"`data.path` is {params.data.path}, which does not exist. Run `fairrefuse use SOURCE PATH`."
        )
    for name, path in params.cohorts.items():
        if not path.exists():
            raise FairReFuseError(
                f"`cohorts.{name}` is {path}, which does not exist. Give the cohort's folder."
            )
    plugin_parameters(params, str(paths.PARAMS))
    choose_method(params, params.model.method)
    names = [method.name for method in plan_methods(params)] + list(params.own_predictions)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise FairReFuseError(
            f"Two methods are called {repeated[0]}. Rename yours, in `own_predictions` or plugins/."
        )
    for path in {params.data.path, *params.own_predictions.values(), *params.cohorts.values()} - {
        paths.NO_PATH
    }:
        keep_out_of_git(Path(), path)
    _write_plan(params)


def _write_plan(params: Params) -> None:
    files: dict[str, str] = {}
    for kind, name in sorted({(kind, name) for _, kind, name in entries_in_use(params)}):
        # Experts are part of a rule, and run in its stage.
        file = {"variants": f"variants/{name}", "experts": "rules"}.get(kind, kind)
        files[file] = files.get(file, "") + f"{registry.file_digest(kind, name)} {name}\n"
    # A dependency cannot be optional, so this file makes data/extracted exist in a study of tables too.
    write_text(files.pop("extractors", "none\n"), paths.EXTRACTED / "extractors.txt")
    with atomically(paths.PLAN) as draft:
        for file, hashes in files.items():
            write_text(hashes, draft / file)
