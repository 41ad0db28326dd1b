"""Are signals within and between people told apart, and do their intervals cover? The simulator, five folds.

python benchmarks/interval_within.py [--trials 500]

Ridge regression estimates each week's PHQ-9 from its mean features. The truth is what the same fitted
models do on new people, each fold's model scoring its share of them.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.within_people import within_and_between
from fairrefuse.config import Params
from fairrefuse.sources import simulated

FOLDS, VISITS, POPULATION, NEW_PEOPLE, PENALTY = 5, 8, 8000, 4000, 0.3
QUIET = {"between_signal": 0, "within_signal": 0, "age_effect": 0, "gender_base_rate": 0}
SIGNALS = {
    "none": QUIET,
    "between people": QUIET | {"between_signal": 1.0},
    "within people": QUIET | {"within_signal": 0.5},
    "both": {},
}


@dataclass(frozen=True)
class Population:
    features: np.ndarray  # [person, visit, feature]
    severity: np.ndarray  # [person, visit]
    label: np.ndarray


def simulate(signals: dict[str, float]) -> Population:
    settings = {"people": POPULATION, "visits": VISITS, "lost_days": 0, **signals}
    cohort = simulated.open_cohort(Params(simulated=settings, modalities=["audio"]))
    means = [
        cohort.read(sample_id)["audio"].values.mean(axis=0) for sample_id in cohort.subjects["sample_id"]
    ]
    shape = (POPULATION, VISITS)
    severity, label = (
        np.reshape(column.to_numpy(), shape) for column in (cohort.severity.scores, cohort.subjects["label"])
    )
    return Population(np.reshape(means, (*shape, -1)), severity, label.astype(bool))


def true_figures(score: np.ndarray, severity: np.ndarray, label: np.ndarray) -> dict[str, float]:
    """From arrays of [person, visit], by the definitions."""
    pairs = label[:, :, None] & ~label[:, None, :]
    won, changed = pairs & (score[:, :, None] > score[:, None, :]), pairs.any(axis=(1, 2))
    usual_score, usual_severity = score.mean(axis=1), severity.mean(axis=1)
    departures = (score - usual_score[:, None]).ravel(), (severity - usual_severity[:, None]).ravel()
    return {
        "auc_within_people": (won.sum(axis=(1, 2))[changed] / pairs.sum(axis=(1, 2))[changed]).mean(),
        "auc_between_people": roc_auc_score(label.mean(axis=1) >= 0.5, usual_score),
        "correlation_within_people": np.corrcoef(*departures)[0, 1],
        "correlation_between_people": np.corrcoef(usual_score, usual_severity)[0, 1],
    }


def trial(population: Population, people: int, random: np.random.Generator) -> dict[str, float]:
    own, new = np.split(random.permutation(POPULATION)[: people + NEW_PEOPLE], [people])
    own = own[np.argsort(population.label[own].mean(axis=1) >= 0.5, kind="stable")]  # for stratified folds
    fold, score = np.arange(people) % FOLDS, np.zeros(population.severity.shape)
    for number in range(FOLDS):
        training = own[fold != number]
        features, severity = np.vstack(population.features[training]), population.severity[training].ravel()
        centre = features.mean(axis=0)
        covariance = np.cov(features.T, bias=True) + PENALTY * np.eye(len(centre))
        slopes = np.linalg.solve(covariance, (features - centre).T @ severity / len(severity))
        scored = np.append(own[fold == number], new[number::FOLDS])
        score[scored] = (population.features[scored] - centre) @ slopes + severity.mean()
    columns = {"label": population.label[own], "severity": population.severity[own], "score": score[own]}
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    person = table.index // VISITS
    table = table.assign(
        sample_id=table.index, person_id=person, fold=fold[person], prediction=table["score"] >= 9.5
    )
    found = within_and_between(Predictions.of(table))
    true = true_figures(score[new], population.severity[new], population.label[new])
    within = found["auc_within_people"]
    return {
        "true auc within": true["auc_within_people"],
        "true auc between": true["auc_between_people"],
        "found within": within.low > 0.5,
        **{
            name: np.nan if found[name].low is None else found[name].low <= true[name] <= found[name].high
            for name in true
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name, signals in SIGNALS.items():
        population, random = simulate(signals), np.random.default_rng(arguments.seed)
        for people in (50, 150):
            trials = [trial(population, people, random) for _ in range(arguments.trials)]
            shares = pd.DataFrame(trials, dtype=float).mean()
            print(
                f"{name}, {people} people:",
                ", ".join(f"{key} {share:.1%}" for key, share in shares.items()),
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
