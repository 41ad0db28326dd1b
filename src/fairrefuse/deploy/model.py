"""One self-contained model, and its folder. docs/predicting.md describes the format."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fairrefuse import __version__
from fairrefuse.consistency import Bank
from fairrefuse.deploy.card import write_card
from fairrefuse.deploy.novelty import Novelty
from fairrefuse.errors import FairReFuseError
from fairrefuse.features.pooled import Pooled
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.params.base import Count, Name, View, parse_params
from fairrefuse.roster import Roster
from fairrefuse.storage import (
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
from fairrefuse.training.blueprint import Input
from fairrefuse.training.checkpoint import Checkpoint, load_checkpoints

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
class Branch:
    """All that the model holds for one modality."""

    checkpoints: Mapping[int, Checkpoint]
    bank: Bank
    novelty: Novelty

    @classmethod
    def of(cls, checkpoints: Mapping[int, Checkpoint], bank: Bank, pooled: Pooled, roster: Roster) -> Self:
        return cls(checkpoints, bank, Novelty.fit(pooled.means[(roster.split == "train") & pooled.present]))

    @property
    def input(self) -> Input:
        (only,) = self.checkpoints[0].blueprint.inputs.values()
        return only


def count_people(roster: Roster) -> dict[str, int]:
    return {split: len(set(roster.people[roster.rows(split)])) for split in ("train", "validation")}


@dataclass(frozen=True)
class Model:
    description: Description
    branches: Mapping[str, Branch]
    fusion: Fusion

    def save(self, folder: Path) -> None:
        if folder.is_file() or _other_files(folder):
            raise FairReFuseError(f"{folder} holds files that are not a model's. Save to a new folder.")
        with atomically(folder) as draft:
            write_arrays(self.fusion.arrays(), draft / FUSION)
            for name, branch in self.branches.items():
                for part, checkpoint in branch.checkpoints.items():
                    checkpoint.save(draft / name / f"part{part}.safetensors")
                arrays = {**nest("bank", branch.bank.arrays()), **nest("novelty", branch.novelty.arrays())}
                write_arrays(arrays, draft / name / NEIGHBOURS)
            details = {
                "format": FORMAT_VERSION,
                **self.description.model_dump(),
                "threshold": self.fusion.threshold,
                "features": {name: branch.input.features for name, branch in self.branches.items()},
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
            bank, novelty = Bank.restore(unnest("bank", arrays)), Novelty.restore(unnest("novelty", arrays))
            branches[name] = Branch(load_checkpoints(folder / name), bank, novelty)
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
