"""The people of a second cohort whom the model was trained on. They would make it look better than it is."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.assessment.overlap import match_training_samples
from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.base.wording import count
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.model.new_people import study_of
from fairrefuse.model.stored import Model
from fairrefuse.steps.evaluate.scored import ScoredCohort

# People who share an id are the same people only if nearly all of them share their group too.
SAME_GROUP = 0.9


@dataclass(frozen=True)
class TrainingPeople:
    """The training and validation samples, which the model's study holds and the model does not."""

    samples: pd.DataFrame
    means: dict[str, np.ndarray]  # by modality: [sample that has it, feature]

    @classmethod
    def beside(cls, model: Model, model_folder: Path) -> Self | None:
        """None if the model has left its study, or the study's data is not on this machine."""
        if (root := study_of(model_folder)) is None:
            return None
        tables = {name: root / paths.modality_table(paths.POOLED, name) for name in model.modalities}
        if not all(file.is_file() for file in (root / paths.SAMPLES, root / paths.SPLITS, *tables.values())):
            return None
        samples, splits = read_table(root / paths.SAMPLES), read_table(root / paths.SPLITS)
        if not model.description.refitted:
            splits = splits[(splits["fold"] == model.description.fold) & (splits["split"] != "test")]
        fitted = samples["sample_id"].isin(splits["sample_id"]).to_numpy()
        means = {}
        for name, table in tables.items():
            pooled = Pooled.load(table)
            if pooled.features != model.modalities[name].input.features:
                return None  # the study has read other data since
            means[name] = pooled.means[fitted & pooled.present]
        return cls(samples[fitted], means)


def find_shared_people(
    model: Model, scored: ScoredCohort, training: TrainingPeople | None, accept: Collection[str]
) -> tuple[set[str], list[Finding]]:
    """The ids of the people to leave out, and what to say of them."""
    samples = scored.scan.samples
    by_features = pd.Series(_same_features(model, scored, training), index=samples.index)
    signs = {"overlap": (by_features, "have the features of a training sample")}
    findings = []
    if training is None:
        findings.append(_unchecked(compared_features=bool(scored.points)))
    else:
        by_id, same_people = _same_ids(samples, training.samples, by_features)
        if same_people:
            signs["shared_ids"] = (by_id, "have the id and the group of a training person")
        elif by_id.any():
            message = (
                f"The ids of {count(int(by_id.sum()), 'sample')} are also in the model's study, but their "
                "groups differ there, so the two cohorts merely number their people alike."
            )
            findings.append(Finding("numbered_alike", message, warning=False))

    left_out: set[str] = set()
    for kind, (found, sign) in signs.items():
        if not (people := set(samples["person_id"][found]) - left_out):
            continue
        number, named = f"{len(people):,} of the cohort's people", tuple(samples["sample_id"][found])
        if kind in accept:
            message = f"Kept at the user's request: {number}, who {sign}. They may flatter the model."
            findings.append(Finding(kind, message, True, named, "set_aside", overridden_by="reading.accept"))
        else:
            message = f"Left out: {number}, who {sign}. If they are other people, add --accept {kind}."
            findings.append(Finding(kind, message, True, named, "set_aside"))
            left_out |= people
    return left_out, findings


def _unchecked(*, compared_features: bool) -> Finding:
    if compared_features:
        message = (
            "The model's study is not beside it, so only features were compared. "
            "A training person with new recordings would not be noticed."
        )
    else:
        message = (
            "Whether anyone here was in training could not be checked, as the model holds nothing of single "
            "people and its study's data is not beside it. If some may have been, evaluate the study's own "
            "data/model."
        )
    return Finding("overlap_unchecked", message, warning=not compared_features)


def _same_features(model: Model, scored: ScoredCohort, training: TrainingPeople | None) -> np.ndarray:
    matches = []
    for name, means in scored.means.items():
        modality = model.modalities[name]
        if training:
            scale, absent = modality.novelty.scaler.transform, np.isnan(means).all(axis=1, keepdims=True)
            points, known = np.where(absent, np.nan, scale(means)), scale(training.means[name])
        elif modality.bank:
            points, known = scored.points[name], modality.bank.points
        else:
            continue
        discrete = not np.nan_to_num(means % 0.5).any()
        matches.append(match_training_samples(points, known, discrete=discrete, embedded=not training))
    # Equal answers to a questionnaire name the people only where no measurement does.
    suspicious = [match for match in matches if match.suspicious]
    decisive = [match for match in suspicious if match.by_chance < 0.05 * match.matched.sum()]
    nobody = np.zeros(len(scored.scores), dtype=bool)
    return np.any([nobody, *(match.matched for match in decisive or suspicious)], axis=0)


def _same_ids(samples: pd.DataFrame, training: pd.DataFrame, known: pd.Series) -> tuple[pd.Series, bool]:
    """The samples, beyond those `known`, with an id of the training data; and whether they are its people."""
    rows = pd.Series(np.nan, index=samples.index)
    for column in ("person_id", "sample_id"):
        row_of = pd.Series(range(len(training)), index=training[column].map(loose_id))
        rows = rows.fillna(samples[column].map(loose_id).map(row_of[~row_of.index.duplicated()]))
    shared = rows.notna() & ~known
    here, there = samples[shared], training.iloc[rows[shared].astype(int)].set_axis(samples.index[shared])
    columns = [name for name in ("gender", "sex") if name in here and name in there][:1] or ["group"]
    groups = pd.concat([here[columns], there[columns]], axis=1).dropna().astype(str).to_numpy()
    return shared, not len(groups) or (groups[:, 0] == groups[:, 1]).mean() >= SAME_GROUP
