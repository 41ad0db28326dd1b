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
from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.samples import AGE
from fairrefuse.config import Params
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.steps.baselines import baseline_inputs, fit_baseline, scores_together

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
    name, evidence = "last_score" if design.visits > 1 else "demographics", Evidence.of({}, {}, {"x": pooled})
    params, new = Params(baselines=[name]), samples["person_id"] >= design.people
    known, tables = baseline_inputs(params, samples, {}, root)[name], []
    for number in range(FOLDS):
        side = SIDES[(samples["person_id"] - number) % FOLDS]
        fold = Fold.of(samples, samples[["sample_id"]].assign(split=side, part=1)[~new | (side == "test")])
        baseline = fit_baseline(known, fold, params.fusion).scores
        model = next(fit_and_predict(Rule("logistic"), evidence, fold, [params.fusion])).scores
        both = scores_together(known, baseline, model, fold, cross_fitted=True)
        tested = samples.assign(seed=0, fold=number, alone=baseline, model=model)[fold.split == "test"]
        tables.append(tested.merge(both, how="left"))
    tested = pd.concat(tables)
    apart = [
        tested.assign(method=method, score=tested[column], prediction=tested[column] > 0.5)
        for method, column in ((name, "alone"), ("model", "model"))
    ]
    together = tested.dropna(subset="score").assign(method="model", baseline=name)
    joint = together[["method", "baseline", "seed", "fold", "sample_id", "score"]]
    (result,) = added_values(joint, pd.concat(apart), samples[~new], "model")
    unseen = together[together["person_id"] >= design.people]
    truth = np.subtract(*(roc_auc_score(unseen["label"], unseen[column]) for column in ("score", "alone")))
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
