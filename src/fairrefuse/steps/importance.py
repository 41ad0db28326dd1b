"""The importance of a study's inputs, from each fold's own model and test people."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.assessment.importance import Shuffled, fall_in_auc
from fairrefuse.base import paths
from fairrefuse.base.storage import FORMAT_VERSION, read_table
from fairrefuse.base.workers import map_in_forks
from fairrefuse.cohort.disclosure import large_groups
from fairrefuse.cohort.feature_tables import read_recordings
from fairrefuse.cohort.fold import Fold, Run, load_runs
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.fusion.methods import choose_method
from fairrefuse.model.importance.inputs import Input, choose_inputs
from fairrefuse.model.importance.linear_probe import LinearProbe
from fairrefuse.model.importance.shuffling import HeldOut, draw_donors
from fairrefuse.steps.export import gather_model

# These bound the work, whatever the cohort's size. Long or wide recordings mean fewer samples.
MOST_SAMPLES, FEWEST_SAMPLES, MOST_CELLS = 500, 100, 8_000_000
# A small test set is shuffled again, until about this many scores stand behind each figure.
ENOUGH_SCORES, MOST_REPEATS = 180, 10
NOTE = (
    "Measured on {samples:,} held-out samples of {people:,} people, with the first seed. For the label, the "
    "AUC is the model's own. For the attribute, it is that of a linear probe on the same inputs, fitted on "
    "training people."
)


def importance_of(params: Params, root: Path = Path()) -> dict[str, Any]:
    """The content of data/evaluation/importance.json. Without labelled test people it has no rows."""
    samples, runs = read_table(root / paths.SAMPLES), list(load_runs(params.seeds[:1], root))
    pooled = {
        name: Pooled.load(root / paths.modality_table(paths.POOLED, name)) for name in params.modalities
    }
    framewise = {
        name: modality
        for name, modality in pooled.items()
        if modality.sequence and not params.encoder.summarises
    }
    tested_rows = np.concatenate([fold.rows("test") for _, fold in runs])
    chosen = _choose_samples(samples, tested_rows, framewise, np.random.default_rng(0))
    recordings = {name: _read(name, set(samples["sample_id"].iloc[chosen]), root) for name in framewise}
    repeats = min(math.ceil(ENOUGH_SCORES / max(len(chosen), 1)), MOST_REPEATS)
    named = large_groups(samples["group"], samples["person_id"])
    groups = samples["group"].where(samples["group"].isin(named))
    tested_in = [(run, fold, np.intersect1d(fold.rows("test"), chosen)) for run, fold in runs]
    tested_in = [(run, fold, rows) for run, fold, rows in tested_in if len(rows) >= 2]
    inputs = _inputs(pooled, LinearProbe.fit(pooled, tested_in[0][1])) if tested_in else []

    def shuffle_in(task: tuple[Run, Fold, np.ndarray]) -> list[tuple[Shuffled, list[Shuffled]]]:
        """For each input, one fold's scores for the label, and those for each group."""
        run, fold, rows = task
        probe, tested, people = LinearProbe.fit(pooled, fold), samples.iloc[rows], fold.people[rows]
        random = np.random.default_rng(run.fold)
        held_out = HeldOut(
            gather_model(params, root, run=run),
            {
                name: [found.get(sample_id) for sample_id in tested["sample_id"]]
                for name, found in recordings.items()
            },
            {name: modality.take(rows) for name, modality in pooled.items()},
            {name: draw_donors(modality.present[rows], repeats, random) for name, modality in pooled.items()},
        )
        parts = {name: probe.group_parts(name, modality) for name, modality in held_out.pooled.items()}
        labels, own_groups = tested["label"].to_numpy(bool), groups.iloc[rows]
        return [
            (
                Shuffled(people, labels, held_out.scores, held_out.shuffled_scores(shuffled)),
                _by_group(
                    parts, shuffled, held_out.donors[shuffled.modality], people, own_groups, fold.group_names
                ),
            )
            for shuffled in inputs
        ]

    for_label: dict[Input, list[Shuffled]] = defaultdict(list)
    for_attribute: dict[Input, list[Shuffled]] = defaultdict(list)
    for of_fold in map_in_forks(shuffle_in, tested_in):
        for shuffled, (label, by_group) in zip(inputs, of_fold, strict=True):
            for_label[shuffled].append(label)
            for_attribute[shuffled] += by_group
    table = [
        {
            "modality": shuffled.modality,
            "feature": shuffled.name,
            "label": vars(fall_in_auc(for_label[shuffled])),
            "attribute": vars(fall_in_auc(for_attribute[shuffled])),
        }
        for shuffled in inputs
    ]
    return {
        "format": FORMAT_VERSION,
        "method": choose_method(params, params.model.method).name,
        "note": NOTE.format(samples=len(chosen), people=samples["person_id"].iloc[chosen].nunique()),
        "rows": sorted(table, key=lambda row: (row["feature"] is not None, -(row["label"]["value"] or 0))),
    }


def _choose_samples(
    samples: pd.DataFrame, tested: np.ndarray, pooled: Mapping[str, Pooled], random: np.random.Generator
) -> np.ndarray:
    """Labelled test rows. If there are too many, the commoner label is thinned first: an AUC needs both."""
    labels = samples["label"].iloc[random.permutation(tested)].dropna()
    cells = sum(float(modality.frames.mean()) * len(modality.features) for modality in pooled.values())
    most = int(np.clip(MOST_CELLS / max(cells, 1), FEWEST_SAMPLES, MOST_SAMPLES))
    return np.sort(labels.groupby(labels).cumcount().sort_values(kind="stable").index[:most])


def _read(modality: str, wanted: set[str], root: Path) -> dict[str, Recording]:
    """Copies, as a view would keep its whole row group in memory."""
    found = read_recordings(root / paths.modality_table(paths.FEATURES, modality))
    return {
        name: replace(recording, values=recording.values.copy())
        for name, recording in found
        if name in wanted
    }


def _inputs(pooled: Mapping[str, Pooled], probe: LinearProbe) -> list[Input]:
    return choose_inputs(
        {name: modality.features for name, modality in pooled.items()},
        for_label={name: strength[:, 0] for name, strength in probe.strengths.items()},
        for_attribute={name: strength[:, 1:].sum(axis=1) for name, strength in probe.strengths.items()},
    )


def _by_group(
    parts: Mapping[str, np.ndarray],
    shuffled: Input,
    donors: np.ndarray,
    people: np.ndarray,
    groups: pd.Series,
    names: tuple[str, ...],
) -> list[Shuffled]:
    """The probe's scores for each group against the rest. It is linear, so only the input's part moves."""
    before = np.sum([part.sum(axis=1) for part in parts.values()], axis=0)
    own = parts[shuffled.modality][:, shuffled.columns].sum(axis=1)
    after, known = before + (own[donors] - own), groups.notna().to_numpy()
    return [
        Shuffled(
            people[known], (groups == name).to_numpy()[known], before[known, code], after[:, known, code]
        )
        for code, name in enumerate(names)
    ]
