"""Does the interval of what a model adds to a baseline cover the truth? Simulated people, five folds.

python benchmarks/interval_added.py [--trials 300]

The truth is what the same fitted models add on new people, each fold's models scoring their share of them.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from fairrefuse.assessment.added_value import added_values
from fairrefuse.cohort.fold import Fold, Run
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.samples import AGE
from fairrefuse.config import Params
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.steps.baselines import fit_baselines

FOLDS, FEATURES, NEW_PEOPLE = 5, 8, 3000
SIDES = np.array(["test", "validation", "train", "train", "train"])


@dataclass(frozen=True)
class Design:
    """Effects are in standard deviations. Age and a lasting trait raise severity, as does a passing state."""

    people: int
    age_effect: float
    features_of_age: float
    features_of_state: float
    visits: int = 1


DESIGNS = {
    "nothing predicts the label": Design(150, 0, 0, 0),
    "features encode only age": Design(150, 1, 1, 0),
    "features add to age": Design(150, 1, 0.5, 0.5),
    "features add to the last score": Design(80, 0, 0, 0.3, visits=4),
}


def simulate(design: Design, random: np.random.Generator) -> tuple[pd.DataFrame, Pooled]:
    """The study's people, then the new ones."""
    people = design.people + NEW_PEOPLE // design.visits
    person = np.repeat(np.arange(people), design.visits)
    (age, trait), state = random.normal(size=(2, people))[:, person], random.normal(size=len(person))
    severity = design.age_effect * age + 1.2 * trait + state
    signal = design.features_of_age * age + design.features_of_state * state
    features = signal[:, None] + random.normal(size=(len(person), FEATURES))
    columns = {
        "sample_id": [f"s{row}" for row in range(len(person))],
        "person_id": person,
        "label": (severity > 0.7).astype(int),
        "severity": severity,
        "group": np.where(person % 2, "female", "male"),
        "visit": (np.arange(len(person)) % design.visits).astype(str),
        AGE: age,
    }
    ones = np.ones(len(person), dtype=int)
    return pd.DataFrame(columns), Pooled(tuple(map(str, range(FEATURES))), features, ones, ones)


def trial(design: Design, random: np.random.Generator, root: Path) -> dict[str, float]:
    samples, pooled = simulate(design, random)
    new, runs = samples["person_id"] >= design.people, []
    for number in range(FOLDS):
        side = SIDES[(samples["person_id"] - number) % FOLDS]
        splits = samples[["sample_id"]].assign(split=side, part=1)[~new | (side == "test")]
        runs.append((Run(0, number), Fold.of(samples, splits)))
    params = Params(baselines=["last_score" if design.visits > 1 else "demographics"])
    baselines, evidence = fit_baselines(params, samples, {}, runs, root), Evidence.of({}, {}, {"x": pooled})
    scores = {
        ("model", run): next(fit_and_predict(Rule("logistic"), evidence, fold, [params.fusion])).scores
        for run, fold in runs
    }
    together = pd.concat(baselines.together(scores, dict(runs), cross_fitted=True))
    alone = pd.concat(baselines.predictions(samples, runs)).query("split == 'test'")
    model = alone.assign(
        method="model", score=np.concatenate([scores["model", run][fold.rows("test")] for run, fold in runs])
    )
    (result,) = added_values(together, pd.concat([alone, model]), samples[~new], "model")
    unseen = alone[alone["person_id"] >= design.people].merge(
        together, on="sample_id", suffixes=("", "_both")
    )
    truth = np.subtract(*(roc_auc_score(unseen["label"], unseen[name]) for name in ("score_both", "score")))
    return {
        "true gain": truth,
        "covered": result.added.low - 1e-9 <= truth <= result.added.high + 1e-9,
        "said to add": result.added.is_above(0) and result.together_auc.is_above(0.5),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    with threadpool_limits(1), TemporaryDirectory() as empty:
        for name, design in DESIGNS.items():
            random = np.random.default_rng(0)
            means = pd.DataFrame([trial(design, random, Path(empty)) for _ in range(trials)]).mean()
            print(name, means.round(3).to_dict(), flush=True)
