"""The first stage: the checks that need more than params.yaml, and hashes of the registry entries in use.

DVC cannot depend on a file that is either built in or in `plugins/`. A stage depends on the
hashes of its own entries instead, so editing one variant retrains that variant alone.
"""

from pathlib import Path

from fairrefuse.core import paths, registry
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.ignoring import keep_out_of_git
from fairrefuse.core.storage import atomically, write_text
from fairrefuse.fusion.methods import choose_method, plan_methods
from fairrefuse.params.study import StudyParams


def validate(params: StudyParams) -> None:
    if not params.data.path.exists():
        raise FairReFuseError(
            f"`data.path` is {params.data.path}, which does not exist. Run `fairrefuse use SOURCE PATH`."
        )
    for name, path in params.cohorts.items():
        if not path.exists():
            raise FairReFuseError(
                f"`cohorts.{name}` is {path}, which does not exist. Give the cohort's folder."
            )
    params.plugin_parameters(str(paths.PARAMS))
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


def _write_plan(params: StudyParams) -> None:
    files: dict[str, str] = {}
    for kind, name in sorted(
        {entry[1:] for entry in params.entries() if not entry[0].startswith("plugins.")}
    ):
        file = f"{kind}/{name}" if kind == "variants" else kind
        files[file] = files.get(file, "") + f"{registry.file_digest(kind, name)} {name}\n"
    # A dependency cannot be optional, so this file makes data/extracted exist in a study of tables too.
    write_text(files.pop("extractors", "none\n"), paths.EXTRACTED / "extractors.txt")
    with atomically(paths.PLAN) as draft:
        for file, hashes in files.items():
            write_text(hashes, draft / file)
