"""The settings that `init` and `use` choose by a cohort's size."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.splits import has_official_split
from fairrefuse.config import Params
from fairrefuse.study.params_file import Key, assign, leaves, validate

FOLDS = 5
# A count of people is of the rarer class. Each fold needs one to train on and one to validate on.
FOLDS_FROM = 3
# Two seeds show how much training varies. A small cohort can afford more, and gives each its own folds.
SEEDS_UP_TO_SAMPLES, FEWEST_SEEDS = {300: 5, 1000: 3}, 2
# `batch_size` and `lr`, from this many samples. A small network's step costs the same whatever its batch.
STEPS_FROM_SAMPLES = {0: (32, 0.002), 1000: (128, 0.004), 4000: (256, 0.005)}
APPROXIMATE_FROM_SAMPLES = 15_000  # an exact search for neighbours takes quadratic time
# The validation set would hold under 20. Cross-fitting trains five times, so a cohort with many samples
# of each person goes without.
CROSS_FIT_BELOW, CROSS_FIT_SAMPLES_BELOW = 125, 500
# A transformer needs this many people, or else long recordings that give it this many windows. In a cohort
# small enough for cross-fitting, training on them all would take half an hour.
TRANSFORMER_PEOPLE = 2000
TRANSFORMER_WINDOWS, WINDOWS_A_SAMPLE = 1000, 8
SAMPLES_MEASURED = 5

# The paper's corpora set these, and earlier versions had other values.
_RESET: list[Key] = [("encoder", "long_sequences"), ("fusion", "plus", "smoothing")]
_UNSIZED: dict[Key, Any] = {
    ("seeds",): [0],
    ("partitions",): 1,
    ("encoder", "sequences"): "transformer",
    ("train", "cross_fit"): False,
    ("fusion", "rows"): "validation",
    ("consistency", "search"): "exact",
}


def fit_to_size(
    document: Any, cohort: Cohort, samples: pd.DataFrame, preset: Mapping[str, Any], params_file: Path
) -> None:
    """Write `settings_for` into the document of params.yaml, and say what that changed."""
    params = validate(document, params_file)
    before = dict(leaves(params.model_dump()))
    changes = {
        key: value
        for key, value in settings_for(cohort, samples, params, preset).items()
        if before[key] != value
    }
    for key, value in changes.items():
        assign(document, key, value)
    if changes:
        said = ", ".join(f"`{'.'.join(key)}: {str(value).lower()}`" for key, value in changes.items())
        print(f"For {samples['person_id'].nunique():,} people, params.yaml now has {said}.")


def settings_for(
    cohort: Cohort, samples: pd.DataFrame, params: Params, preset: Mapping[str, Any]
) -> dict[Key, Any]:
    """Changes to params.yaml. A source whose `preset` sets the encoder, as the paper's do, keeps its own.

    A plugin encoder stays, and so do any folds, seeds or steps that could not have been chosen here.
    """
    by_label = samples.groupby("label")["person_id"]
    people, rows = (by_label.nunique().min(), by_label.size().min()) if by_label.ngroups == 2 else (0, 0)
    changes = dict(_UNSIZED)
    tests_everyone = people >= FOLDS_FROM and not has_official_split(samples) and not params.fold_by
    if params.folds in (0, FOLDS):
        changes["folds",] = FOLDS if tests_everyone else 0
    if "encoder" not in preset:
        defaults = dict(leaves(Params().model_dump()))
        changes |= {key: defaults[key] for key in _RESET}
        # Each of the five inner parts should hold both classes.
        if 2 * FOLDS <= people < CROSS_FIT_BELOW and rows < CROSS_FIT_SAMPLES_BELOW:
            changes |= {("train", "cross_fit"): True, ("fusion", "rows"): "cross_fit"}
        long = people >= CROSS_FIT_BELOW and _has_many_windows(cohort, samples, params)
        if people < TRANSFORMER_PEOPLE and not long:
            changes["encoder", "sequences"] = "summaries"
        affordable = [
            seeds for most, seeds in SEEDS_UP_TO_SAMPLES.items() if len(samples) <= most and not long
        ]
        seeds = max(affordable, default=FEWEST_SEEDS)
        changes["seeds",] = list(range(seeds))
        changes["partitions",] = seeds if affordable and tests_everyone else 1
        if (params.batch_size, params.lr) in STEPS_FROM_SAMPLES.values():
            reached = max(least for least in STEPS_FROM_SAMPLES if least <= len(samples) * (not long))
            changes["batch_size",], changes["lr",] = STEPS_FROM_SAMPLES[reached]
        if len(samples) >= APPROXIMATE_FROM_SAMPLES:
            changes["consistency", "search"] = "approximate"
    if not _has_sized_seeds(params):
        del changes["seeds",], changes["partitions",]
    if params.encoder.sequences not in ("transformer", "summaries"):
        del changes["encoder", "sequences"]
    own = dict(leaves(preset))
    return {key: value for key, value in changes.items() if key not in own}


def _has_sized_seeds(params: Params) -> bool:
    """Whether the seeds are the default or were chosen here, rather than the user's own."""
    count = len(params.seeds)
    drawn_again = count in SEEDS_UP_TO_SAMPLES.values() and params.partitions == count
    return list(params.seeds) == list(range(count)) and (count <= FEWEST_SEEDS or drawn_again)


def _has_many_windows(cohort: Cohort, samples: pd.DataFrame, params: Params) -> bool:
    """Judged on a few samples. Media are not decoded for this, so they count as short."""
    if params.extract:
        return False
    frames = []
    for sample_id in samples["sample_id"].iloc[:: -(-len(samples) // SAMPLES_MEASURED)]:
        with suppress(FairReFuseError):  # ingest names what cannot be read
            found = [reading for reading in cohort.read(sample_id).values() if isinstance(reading, Recording)]
            frames.append(max((len(recording.values) for recording in found), default=0))
    windows = np.median(frames or 0) / params.encoder.max_frames
    return bool(windows >= WINDOWS_A_SAMPLE and windows * len(samples) >= TRANSFORMER_WINDOWS)
