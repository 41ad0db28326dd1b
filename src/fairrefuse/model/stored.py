"""One self-contained model, and its folder."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.migrations import ModelFiles, migrate_model
from fairrefuse.base.storage import (
    NEWEST_FORMAT,
    atomically,
    check_format,
    nest,
    read_arrays,
    read_json,
    unnest,
    write_arrays,
    write_json,
)
from fairrefuse.base.version import __version__
from fairrefuse.config import Count, Name, View, parse_params
from fairrefuse.fusion.consistency import NeighbourBank
from fairrefuse.fusion.methods import needs_group
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.model.card import write_card
from fairrefuse.model.novelty import Novelty
from fairrefuse.networks.training.checkpoint import Checkpoint
from fairrefuse.networks.training.network_spec import Input
from fairrefuse.reading.plan import ReadPlan

MANIFEST = "model.json"
CARD = "CARD.md"
FUSION = "fusion.safetensors"
NEIGHBOURS = "neighbours.safetensors"


class Description(View):
    """What model.json says of the model."""

    method: Name
    variant: Name
    rule: Name
    k: Count
    seed: int
    fold: int
    runs: int = 1
    refitted: bool = False  # on everyone, after cross-validation
    people: dict[str, int]
    cohort: dict[str, float] = {}  # noqa: RUF012
    source: str | None = None
    attribute: str | None = None
    corrected: list[str] = []  # noqa: RUF012
    test_auc: dict[str, float] | None = None  # value, low and high, as in the study's report
    relies_on: list[str] = []  # noqa: RUF012
    warnings: list[str] = []  # noqa: RUF012
    plan: dict[str, Any]  # a ReadPlan
    reading: dict[str, Any] = {}  # noqa: RUF012
    settings: dict[str, Any] = {}  # noqa: RUF012
    plugin_hashes: dict[registry.Kind, dict[Name, str]] = {}  # noqa: RUF012
    # The columns that were given in Python, where some were set aside. Arrays keep coming with them all.
    given_columns: dict[Name, list[str]] = {}  # noqa: RUF012
    classes: list[Any] = [0, 1]  # noqa: RUF012
    version: str = __version__

    def require_plugins(self, *kinds: registry.Kind) -> None:
        """A model holds no code, so the plugins that made it must be here, unchanged."""
        for kind in kinds:
            for name, expected in self.plugin_hashes.get(kind, {}).items():
                if name not in registry.entries(kind) or registry.file_digest(kind, name) != expected:
                    raise FairReFuseError(
                        f"{paths.PLUGINS / kind / name}.py is missing, or is not the file that this "
                        f"model was made with (SHA-256 {expected[:12]}). Restore it, or train again."
                    )


class _Contents(View):
    """What model.json lists in every format."""

    features: dict[Name, list[str]]
    files: dict[str, str]


@dataclass(frozen=True)
class ModalityModel:
    """All that the model holds for one modality."""

    checkpoints: Mapping[int, Checkpoint]
    bank: NeighbourBank | None  # a row for each training sample, so only where the rule reads it
    novelty: Novelty

    @property
    def input(self) -> Input:
        (only,) = self.checkpoints[0].spec.inputs.values()
        return only


@dataclass(frozen=True)
class Model:
    """One fitted method: all that is needed to read and score new people."""

    description: Description
    modalities: Mapping[str, ModalityModel]
    fusion: Fusion

    @property
    def settings(self) -> dict[str, Any]:
        """The keys of params.yaml that it was made with."""
        return {**self.description.settings, "reading": self.description.reading}

    @property
    def plan(self) -> ReadPlan:
        """How its training data was read, and so how new people's is."""
        return parse_params(ReadPlan, self.description.plan, origin=MANIFEST)

    @property
    def holds_rows(self) -> bool:
        """Whether it keeps a row for each training sample, for consistency, smoothing or an expert."""
        return bool(self.fusion.state.get("holds_rows")) or any(
            modality.bank for modality in self.modalities.values()
        )

    def described(self, **changes: Any) -> Self:
        """The same model, with changes to its description."""
        return replace(self, description=self.description.model_copy(update=changes))

    def save(self, folder: Path) -> None:
        """Write the model and its card. Only an earlier model is replaced."""
        if folder.is_file() or _other_files(folder):
            raise FairReFuseError(f"{folder} holds files that are not a model's. Save to a new folder.")
        with atomically(folder) as draft:
            write_arrays(self.fusion.arrays(), draft / FUSION)
            for name, modality in self.modalities.items():
                for part, checkpoint in modality.checkpoints.items():
                    checkpoint.save(draft / name / f"part{part}.safetensors")
                arrays = {
                    **nest("bank", modality.bank.arrays() if modality.bank else {}),
                    **nest("novelty", modality.novelty.arrays()),
                }
                write_arrays(arrays, draft / name / NEIGHBOURS)
            details = {
                "format": NEWEST_FORMAT,
                **self.description.model_dump(),
                "threshold": self.fusion.threshold,
                "holds_rows": self.holds_rows,
                "features": {name: modality.input.features for name, modality in self.modalities.items()},
                "files": _digests(draft),
            }
            write_json(details, draft / MANIFEST)
            write_card(details, draft / CARD)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a model's folder, of this or any earlier format."""
        stored = _read_manifest(folder)
        found = _digests(folder)
        for name in sorted(found.keys() | stored["files"].keys()):
            if found.get(name) != stored["files"].get(name):
                raise FairReFuseError(
                    f"{folder / name} is missing, truncated or changed. Fetch the model again."
                )
        manifest, files = migrate_model(stored, {name: read_arrays(folder / name) for name in found})
        description = parse_params(Description, manifest, origin=str(folder / MANIFEST))
        description.require_plugins("encoders", "variants", "rules", "experts")
        if needs_group(description.rule):
            warn(
                f"{folder} predicts by its threshold, not by `decide`, so it differs from its study's report."
            )
        parameters = description.settings.get("plugins", {}).get("rules", {}).get(description.rule)
        fusion = Fusion.restore(description.rule, files[FUSION][0], parameters)
        return cls(description, {name: _modality(name, files) for name in manifest["features"]}, fusion)


def _modality(name: str, files: ModelFiles) -> ModalityModel:
    parts = {
        int(Path(file).stem.removeprefix("part")): Checkpoint.restore(*content)
        for file, content in files.items()
        if file.startswith(f"{name}/part")
    }
    arrays, _ = files[f"{name}/{NEIGHBOURS}"]
    bank = unnest("bank", arrays)
    return ModalityModel(
        parts, NeighbourBank.restore(bank) if bank else None, Novelty.restore(unnest("novelty", arrays))
    )


def _digests(folder: Path) -> dict[str, str]:
    files = sorted(folder.rglob("[!.]*.safetensors"))
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files
    }


def _other_files(folder: Path) -> set[str]:
    """What `folder` holds beside a model's own files, and saving there would destroy."""
    found = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()}
    with suppress(FairReFuseError):
        found -= {MANIFEST, CARD, *_read_manifest(folder)["files"]}
    return found


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise FairReFuseError(
            f"{folder} is not a model: it has no {MANIFEST}. A study keeps one in data/model."
        )
    content = read_json(path)
    content = check_format(content if isinstance(content, dict) else {}, path)
    parse_params(_Contents, content, origin=str(path))
    return content
