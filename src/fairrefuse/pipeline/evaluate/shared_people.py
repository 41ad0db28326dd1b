"""Warnings that people may be in both cohorts, which makes a model look better than it is."""

import numpy as np
import pandas as pd

from fairrefuse.data.cohort import Finding
from fairrefuse.data.formats.ids import loose_id
from fairrefuse.data.wording import count
from fairrefuse.evaluation.overlap import match_training_samples
from fairrefuse.model.stored import Model
from fairrefuse.pipeline.evaluate.scored import ScoredCohort

KIND = "overlap"
_ADVICE = "People who are in both cohorts make the model look better than it is. Remove them from this one."


def find_shared_people(
    model: Model, scored: ScoredCohort, study_samples: pd.DataFrame | None
) -> list[Finding]:
    """A model holds no ids. They are compared only if its study's samples are at hand."""
    samples = scored.scan.samples
    findings = _same_features(model, scored)
    if study_samples is None:
        message = (
            "The model holds no ids and its study is not beside it, so only features were compared. "
            "A training person with new recordings would not be noticed."
        )
        return [*findings, Finding("overlap_unchecked", message, warning=False)]
    return findings + _same_ids(samples, study_samples)


def _same_features(model: Model, scored: ScoredCohort) -> list[Finding]:
    matches = {}
    for name, points in scored.points.items():
        discrete = not np.nan_to_num(scored.means[name] % 0.5).any()
        matches[name] = match_training_samples(points, model.modalities[name].bank.points, discrete=discrete)
    if not (suspicious := {name: it for name, it in matches.items() if it.suspicious}):
        return []
    name = max(suspicious, key=lambda name: suspicious[name].matched.sum() - suspicious[name].by_chance)
    named, by_chance = (
        tuple(scored.scores["sample_id"][matches[name].matched]),
        round(matches[name].by_chance),
    )
    chance = f", where chance would give about {by_chance:,}" if by_chance else ""
    message = (
        f"People may be in both cohorts: the {name} features of {count(len(named), 'sample')} equal those of "
        f"a training sample{chance}. {_ADVICE}"
    )
    return [Finding(KIND, message, samples=named)]


def _same_ids(samples: pd.DataFrame, study_samples: pd.DataFrame) -> list[Finding]:
    shared = pd.Series(False, index=samples.index)
    for column in ("person_id", "sample_id"):
        shared |= samples[column].map(loose_id).isin(study_samples[column].map(loose_id))
    if not shared.any():
        return []
    message = (
        f"People may be in both cohorts: the ids of {count(int(shared.sum()), 'sample')} are also in the "
        f"model's study. {_ADVICE} If the cohorts only number their people alike, ignore this."
    )
    return [Finding(KIND, message, samples=tuple(samples["sample_id"][shared]))]
