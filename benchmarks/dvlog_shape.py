"""A simulated cohort of D-Vlog's shape, and what else the speed benchmarks share."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fairrefuse.cohort.fold import Fold, Run
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.networks.training.fitting import Fit
from fairrefuse.sources import simulated

TRAINING, VALIDATION = 647, 102
# No frame is lost: we would skip those and the baseline would not, which would flatter us.
SHAPE = {"median_frames": 473, "lost_frames": 0, "lost_faces": 0}
PAPER = {"width": 256, "heads": 8, "feed_forward": 2048}
SETTINGS: dict[str, dict[str, Any]] = {
    "float32, dropout everywhere": {"lr": 0.0002, "encoder": {**PAPER, "dropout_at": "everywhere"}},
    "float32": {"lr": 0.0002, "encoder": PAPER},
    "bfloat16": {"lr": 0.0002, "encoder": PAPER, "train": {"precision": "bfloat16"}},
    "fast preset": {"lr": 0.002, "encoder": {"width": 32, "heads": 1, "feed_forward": 64}},
}
PATIENCE = 3


def people(modality: str, count: int, seed: int) -> tuple[np.ndarray, Iterator[Recording]]:
    params = Params(modalities=[modality], simulated={**SHAPE, "people": count, "seed": seed})
    cohort = simulated.open_cohort(params)
    recordings = (cohort.read(sample_id)[modality] for sample_id in cohort.subjects["sample_id"])
    return cohort.subjects["label"].to_numpy(), recordings


def make_fit(
    setting: str, modality: str, seed: int, training: int = TRAINING, validation: int = VALIDATION
) -> Fit:
    """Like the baseline: an unweighted loss and no debiasing."""
    labels, recordings = people(modality, training + validation, seed=0)
    rows = np.arange(len(labels))
    ids, part = [str(row) for row in rows], (rows < training).astype(np.int64)
    fold = Fold(ids, rows, labels, 0 * rows, ("all",), np.where(part, "train", "validation"), part)
    chosen = SETTINGS[setting]
    train = {"balanced": False, "patience": PATIENCE, **chosen.get("train", {})}
    params = Params(**{**chosen, "epochs": 50, "train": train})
    return Fit(
        "plain", {modality: dict(zip(ids, recordings, strict=True)).items}, fold, params, Run(seed, 0), 0
    )


def in_new_process(script: str, *arguments: object) -> Any:
    """Run a script and read its last line. Both sides get the allocator settings of stages/run."""
    launcher = (Path(__file__).parents[1] / "stages/run").read_text()
    allocator = dict(re.findall(r"\{(MALLOC_\w+):-(\d+)\}", launcher))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    command = [sys.executable, script, *map(str, arguments)]
    output = subprocess.run(command, env=environment | allocator, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])
