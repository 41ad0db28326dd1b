"""Opening new people's files as a model's training data was read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params, parse_params
from fairrefuse.model.frame_rate import trained_steps
from fairrefuse.model.stored import Model

# These read no files, so new people for their models come as a table.
_PATHLESS = (None, "simulated", "nhanes")
# What a study accepted of these says nothing of the next cohort.
_OF_ONE_COHORT = ("units", "frame_rate", "absent_modality", "overlap", "shared_ids")


def study_of(model_folder: Path) -> Path | None:
    """The root of the study that a model lies in, if it lies in one."""
    root = model_folder.resolve().parent.parent
    return root if root / paths.MODEL == model_folder.resolve() else None


def open_model(folder: Path) -> Model:
    """The model in `folder`. One that stores no frame rate takes that of its study, if it lies in one."""
    model, root = Model.load(folder), study_of(folder)
    modalities = dict(model.modalities)
    for name, modality in model.modalities.items():
        table = paths.modality_table(paths.FEATURES, name)
        if root and not len(modality.novelty.steps) and (root / table).is_file():
            novelty = modality.novelty.with_steps(trained_steps(root / table))
            modalities[name] = replace(modality, novelty=novelty)
    return replace(model, modalities=modalities)


def reading_params(
    model: Model,
    path: Path,
    source: str | None = None,
    reading: Mapping[str, Any] | None = None,
    attribute: str | None = None,
) -> Params:
    """The parameters with which `open_source` applies the model's plan to new people.

    Args:
        model: Its settings are those that read the training data.
        path: The new people's files.
        source: Their layout. By default the training data's, or `table`.
        reading: Keys of `reading` that differ for them.
        attribute: Their column of groups. By default the training data's.
    """
    if not path.exists():
        raise FairReFuseError(f"{path} does not exist. Give the folder of the people to score.")
    description = model.description
    if source is None:
        is_table = description.source in _PATHLESS or (path / "subjects.csv").exists()
        source = "table" if is_table else description.source
    if source == description.source:
        description.require_plugins("sources")
    description.require_plugins("extractors")
    settings = {
        **model.settings,
        "modalities": list(model.modalities),
        "data": {"source": source, "path": path, "attribute": attribute or description.attribute or "gender"},
        "reading": _changed(description.reading, reading or {}),
    }
    return parse_params(Params, settings, origin="The model's settings, with your options")


def _changed(trained: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changes = {key: value for key, value in changes.items() if value is not None}
    reading = {**trained, "where": {}}  # the plan has the training data's, as rows to prefer
    if changes.keys() & {"label_column", "label_items"}:
        reading |= {"cutoff": None, "positive_label": None, "label_items": [], "reversed_items": []}
    accepted = [kind for kind in trained.get("accept", []) if kind not in _OF_ONE_COHORT]
    return {
        **reading,
        **changes,
        "accept": [*accepted, *changes.get("accept", [])],
        "ignore": [*trained.get("ignore", []), *changes.get("ignore", [])],
    }
