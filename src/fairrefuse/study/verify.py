"""The reproducibility check: is the lock current, is a run repeatable, and are the metrics its own?"""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.commands import dvc, run
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json
from fairrefuse.base.yaml_limits import read_yaml

# Another CPU rounds differently, which can move a person or two across the threshold.
SCORE_TOLERANCE = 0.02
RATIO_TOLERANCE = 0.15
_RATIO_KEYS = ("value", "low", "high")


def verify_study(root: Path, *, lock_only: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Yield each check's claim with what contradicts it. The runs are made in a copy of the study."""
    stale = stale_entries(root)
    yield "dvc.lock matches the code, parameters and data", stale
    if stale or lock_only:
        return
    (root / paths.LOCAL).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root / paths.LOCAL) as folder:
        copy = Path(folder)
        _copy_study(root, copy)
        first, second = _forced_metrics(copy), _forced_metrics(copy)
        yield (
            "two forced runs give identical metrics",
            [f"{name} differs" for name in first if first[name] != second[name]],
        )
        claim, faults = "the files in metrics/ match a fresh run", _mismatches(root, first)
        # Rounding can also tip a near tie between epochs. That is another model, beyond any tolerance.
        if faults and not _mismatches(root, _forced_metrics(copy, FAIRREFUSE_PORTABLE="1")):
            claim, faults = f"{claim} with FAIRREFUSE_PORTABLE=1, though not with this CPU's own rounding", []
        yield claim, faults


def stale_entries(root: Path) -> list[str]:
    """What `dvc status` reports, less the outputs that are merely absent, as in a fresh clone."""
    rebuilt = [path for path in _locked(root, "outs") if not path.is_relative_to(paths.METRICS)]
    stale = []
    for stage, reports in json.loads(dvc(root, "status", "--json")).items():
        for report in reports:
            if isinstance(report, str):
                stale.append(f"{stage}: {report}")
                continue
            for changes in report.values():
                for name, change in changes.items():
                    absent = change in ("deleted", "not in cache") and _overlaps(Path(name), rebuilt)
                    if not absent:
                        stale.append(f"{stage}: {name} ({change})")
    return stale


def differences(stored: Any, fresh: Any, key: str) -> Iterator[str]:
    """Numbers beyond the tolerance, and keys on one side only. A verdict follows from the numbers."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for name in {**stored, **fresh}:
            yield from differences(stored.get(name), fresh.get(name), f"{key}.{name}")
    elif isinstance(stored, int | float) and isinstance(fresh, int | float):
        relative = RATIO_TOLERANCE if key.rpartition(".")[2] in _RATIO_KEYS else 0
        if not math.isclose(stored, fresh, rel_tol=relative, abs_tol=SCORE_TOLERANCE):
            yield f"{key}: stored {stored}, fresh {fresh}"
    elif type(stored) is not type(fresh):
        yield f"{key}: stored {stored}, fresh {fresh}"


def _mismatches(root: Path, metrics: dict[Path, bytes]) -> list[str]:
    return [
        difference
        for name, fresh in metrics.items()
        for difference in differences(read_json(root / name), json.loads(fresh), str(name))
    ]


def _locked(root: Path, kind: str) -> list[Path]:
    lock = root / paths.LOCK
    if not lock.exists():
        raise FairReFuseError(f"{lock} is missing. Run `dvc repro` in the study's folder first.")
    stages = read_yaml(lock)["stages"].values()
    return [Path(entry["path"]) for stage in stages for entry in stage.get(kind, [])]


def _overlaps(path: Path, others: list[Path]) -> bool:
    return any(path.is_relative_to(other) or other.is_relative_to(path) for other in others)


def _copy_study(root: Path, copy: Path) -> None:
    for name in run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    outputs = _locked(root, "outs")
    for path in _locked(root, "deps"):  # the user's own inputs, which git ignores
        if not (copy / path).exists() and not _overlaps(path, outputs):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).symlink_to((root / path).resolve())
    run(copy, "git", "init", "--quiet")


def _forced_metrics(root: Path, **variables: str) -> dict[Path, bytes]:
    dvc(root, "repro", "--force", **variables)
    return {
        file.relative_to(root): file.read_bytes() for file in sorted((root / paths.METRICS).glob("*.json"))
    }
