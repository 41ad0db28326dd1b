"""One self-contained model, and its folder. docs/predicting.md describes the format."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fairrefuse import __version__
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.fold import Fold
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import (
    FORMAT_VERSION,
    atomically,
    check_format,
    nest,
    read_arrays,
    read_json,
    unnest,
    write_arrays,
    write_json,
)
from fairrefuse.fusion.consistency import NeighbourBank
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.model.card import write_card
from fairrefuse.model.novelty import Novelty
from fairrefuse.params.base import Count, Name, View, parse_params
from fairrefuse.training.checkpoint import Checkpoint, load_checkpoints
from fairrefuse.training.network_spec import Input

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
    people: dict[str, int]
    source: str | None = None
    attribute: str | None = None
    reading: dict[str, Any] = {}  # noqa: RUF012
    version: str = __version__


class _Manifest(Description):
    features: dict[Name, list[str]]
    files: dict[str, str]


@dataclass(frozen=True)
class ModalityModel:
    """All that the model holds for one modality."""

    checkpoints: Mapping[int, Checkpoint]
    bank: NeighbourBank
    novelty: Novelty

    @classmethod
    def of(
        cls, checkpoints: Mapping[int, Checkpoint], bank: NeighbourBank, pooled: Pooled, fold: Fold
    ) -> Self:
        return cls(checkpoints, bank, Novelty.fit(pooled.means[(fold.split == "train") & pooled.present]))

    @property
    def input(self) -> Input:
        (only,) = self.checkpoints[0].spec.inputs.values()
        return only


def count_people(fold: Fold) -> dict[str, int]:
    return {split: len(set(fold.people[fold.rows(split)])) for split in ("train", "validation")}


@dataclass(frozen=True)
class Model:
    description: Description
    branches: Mapping[str, ModalityModel]
    fusion: Fusion

    def save(self, folder: Path) -> None:
        if folder.is_file() or _other_files(folder):
            raise FairReFuseError(f"{folder} holds files that are not a model's. Save to a new folder.")
        with atomically(folder) as draft:
            write_arrays(self.fusion.arrays(), draft / FUSION)
            for name, branch in self.modalities.items():
                for part, checkpoint in branch.checkpoints.items():
                    checkpoint.save(draft / name / f"part{part}.safetensors")
                arrays = {**nest("bank", branch.bank.arrays()), **nest("novelty", branch.novelty.arrays())}
                write_arrays(arrays, draft / name / NEIGHBOURS)
            details = {
                "format": FORMAT_VERSION,
                **self.description.model_dump(),
                "threshold": self.fusion.threshold,
                "features": {name: branch.input.features for name, branch in self.modalities.items()},
                "files": _digests(draft),
            }
            write_json(details, draft / MANIFEST)
            write_card(details, draft / CARD)

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = _read_manifest(folder)
        found = _digests(folder)
        for name in sorted(found.keys() | manifest.files.keys()):
            if found.get(name) != manifest.files.get(name):
                raise FairReFuseError(
                    f"{folder / name} is missing, truncated or changed. Fetch the model again."
                )
        branches = {}
        for name in manifest.features:
            arrays, _ = read_arrays(folder / name / NEIGHBOURS)
            bank, novelty = (
                NeighbourBank.restore(unnest("bank", arrays)),
                Novelty.restore(unnest("novelty", arrays)),
            )
            branches[name] = ModalityModel(load_checkpoints(folder / name), bank, novelty)
        fusion = Fusion.restore(manifest.rule, read_arrays(folder / FUSION)[0])
        return cls(Description.model_validate(manifest.model_dump()), branches, fusion)


def _digests(folder: Path) -> dict[str, str]:
    files = sorted(folder.rglob("[!.]*.safetensors"))
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files
    }


def _other_files(folder: Path) -> set[str]:
    """What `folder` holds beside a model's own files, and saving there would destroy."""
    found = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()}
    with suppress(FairReFuseError):
        found -= {MANIFEST, CARD, *_read_manifest(folder).files}
    return found


def _read_manifest(folder: Path) -> _Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise FairReFuseError(
            f"{folder} is not a model: it has no {MANIFEST}. A study keeps one in data/model."
        )
    content = read_json(path)
    content = check_format(content if isinstance(content, dict) else {}, path)
    return parse_params(_Manifest, content, origin=str(path))
