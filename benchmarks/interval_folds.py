"""Do the intervals cover the truth when predictions are pooled over folds? Simulated people, fitted models.

python benchmarks/interval_folds.py [--trials 1000] [--only ridge|plus] [--seed 1]

The truth is what the same fitted models do on new people, each fold's model scoring its share of them.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from fairrefuse.assessment.comparisons import compare
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc, auc_within_groups
from fairrefuse.assessment.rates import balanced_accuracy_with_limits, rates_of
from fairrefuse.assessment.ratios import RATIOS, ratio_by_group
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.rules import plus

NEW_PEOPLE = 500  # for each fold, group and label
NORMAL_QUANTILES = ndtri((np.arange(NEW_PEOPLE) + 0.5) / NEW_PEOPLE)
GROUP_SHIFT, SITE_SHIFT = 0.4, 0.5  # in standard deviations of a feature
SHARED = 0.6  # of a sample's noise, with its person's other samples
COMPARED = ("auc", "balanced_accuracy", "equal_opportunity")
SINGLE_RATIOS = ("statistical_parity", "equal_opportunity", "false_positive_parity", "equal_accuracy")


@dataclass(frozen=True)
class Design:
    people: int
    features: int
    best_auc: float  # of the true model, within groups
    positive_every: int = 3
    folds: int = 5
    most_samples: int = 1
    sites: bool = False  # whether each fold is a site, with its own shift of the features
    model_per_group: bool = False


@dataclass(frozen=True)
class Rows:
    features: np.ndarray
    label: np.ndarray
    group: np.ndarray
    person: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.features[rows], self.label[rows], self.group[rows], self.person[rows])


# From training rows, test rows and the features' true means as [group, label, feature], a learner gives the
# test rows' scores and those of new people, as [group, label, person]. A score above 0 is positive.
Learner = Callable[[Rows, Rows, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def ridge(
    train: Rows, test: Rows, means: np.ndarray, _: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """With balanced labels. Its scores for new people are normal, so none need be drawn."""
    weight = np.where(train.label, 0.5 / train.label.sum(), 0.5 / (~train.label).sum())
    centre = weight @ train.features
    design = (train.features - centre) * np.sqrt(weight)[:, None]
    outcome = np.where(train.label, 1, -1) * np.sqrt(weight)
    slopes = np.linalg.solve(design.T @ design + np.eye(len(centre)), design.T @ outcome)
    new = ((means - centre) @ slopes)[..., None] + np.linalg.norm(slopes) * NORMAL_QUANTILES
    return (test.features - centre) @ slopes, new


def ridge_per_group(
    train: Rows, test: Rows, means: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    (first, first_new), (second, second_new) = (
        ridge(train.take(train.group == group), test, means[group], random) for group in (0, 1)
    )
    return np.where(test.group, second, first), np.array([first_new, second_new])


def fairrefuse_plus(
    train: Rows, test: Rows, means: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The real fusion rule, without encoders."""

    def evidence(features: np.ndarray) -> Evidence:
        names, frames = tuple(map(str, range(features.shape[1]))), np.ones(len(features), int)
        return Evidence.of({}, {}, {"table": Pooled(names, features.astype("f4"), frames, frames)})

    ones = np.ones(len(train.label))
    targets = Targets(train.label.astype(int), np.eye(2)[train.group], train.person, ones, ones).balanced()
    state = plus.fit(evidence(train.features), targets, FusionSettings())
    new = means[:, :, None] + random.normal(size=(2, 2, NEW_PEOPLE, means.shape[-1]))
    scores = plus.score(state, evidence(np.vstack([test.features, *new.reshape(4, NEW_PEOPLE, -1)])))
    of_test, of_new = np.split(scores - state["threshold"], [len(test.label)])
    return of_test, of_new.reshape(2, 2, NEW_PEOPLE)


class Cohort:
    """Two groups of equal size and base rate, in folds that are stratified by label and group."""

    def __init__(self, design: Design, random: np.random.Generator) -> None:
        self.design, self.random = design, random
        samples = random.integers(1, design.most_samples, design.people, endpoint=True)
        person = np.repeat(np.arange(design.people), samples)
        self.fold, group = person % design.folds, person // design.folds % 2
        label = person < design.people // design.positive_every

        direction = np.full(design.features, design.features**-0.5)
        shifts = np.add.outer([0, GROUP_SHIFT], [0, np.sqrt(2) * ndtri(design.best_auc)])
        of_site = design.sites * SITE_SHIFT * random.normal(size=(design.folds, 1, 1, design.features))
        self.means = shifts[..., None] * direction + of_site  # [fold, group, label, feature]
        noise = random.normal(size=(design.people, design.features))[person]
        if design.most_samples > 1:
            noise = np.sqrt(SHARED) * noise + np.sqrt(1 - SHARED) * random.normal(size=noise.shape)
        self.rows = Rows(self.means[self.fold, group, label.astype(int)] + noise, label, group, person)
        self.grouping = Grouping(("group", "reference"), "reference", pd.Series(group))

    def cross_validate(self, learner: Learner, features: int) -> tuple[Predictions, dict[str, float]]:
        """The pooled predictions from that many of the features, and the true figures."""
        rows = replace(self.rows, features=self.rows.features[:, :features])
        score, new = np.zeros(len(self.fold)), []
        for fold, means in enumerate(self.means[..., :features]):
            test = self.fold == fold
            score[test], of_new = learner(rows.take(~test), rows.take(test), means, self.random)
            new.append(of_new)
        sample = np.arange(len(score))
        pooled = Predictions(
            (0,),
            pd.Index(sample),
            sample,
            rows.person,
            np.ones(len(score)),
            rows.label,
            score[None] > 0,
            score[None],
        )
        return pooled.cross_validated(), true_figures(
            np.concatenate(new, axis=-1), 1 / self.design.positive_every
        )


def true_figures(scores: np.ndarray, prevalence: float) -> dict[str, float]:
    """From new people's scores, as [group, label, person]."""

    def area(negatives: np.ndarray, positives: np.ndarray) -> float:
        ordered, positives = np.sort(negatives, axis=None), np.sort(positives, axis=None)
        below = [np.searchsorted(ordered, positives, side).mean() for side in ("left", "right")]
        return float(np.mean(below) / len(ordered))

    alarms, recall = (scores > 0).mean(axis=-1).T
    rates = {
        "statistical_parity": prevalence * recall + (1 - prevalence) * alarms,
        "equal_opportunity": recall,
        "false_positive_parity": alarms,
        "equal_accuracy": prevalence * recall + (1 - prevalence) * (1 - alarms),
    }
    return {
        "auc": area(scores[:, 0], scores[:, 1]),
        "auc_within_groups": (area(*scores[0]) + area(*scores[1])) / 2,
        "balanced_accuracy": (recall.mean() + 1 - alarms.mean()) / 2,
        "recall": recall.mean(),
        **{name: rate[0] / rate[1] for name, rate in rates.items()},
    }


def covers(estimate: Estimate, truth: float) -> float:
    """NaN if there is no interval."""
    if estimate.low is None or estimate.high is None:
        return np.nan
    return float(estimate.low <= truth <= estimate.high)


def trial(design: Design, learner: Learner, random: np.random.Generator) -> dict[str, float]:
    """Whether each interval covers its truth. The rival is ridge regression on half of the features."""
    cohort = Cohort(design, random)
    ours, true = cohort.cross_validate(learner, design.features)
    rival, rival_true = cohort.cross_validate(ridge, design.features // 2)
    table = {name: rates_of(rows) for name, rows in cohort.grouping.split(ours).items()}
    estimates = {
        "auc": auc(ours),
        "auc_within_groups": auc_within_groups(ours, cohort.grouping),
        "balanced_accuracy": Estimate(*balanced_accuracy_with_limits(ours, ours.prediction[0])),
        "recall": rates_of(ours)["recall"].estimate(),
        **{name: ratio_by_group(table, "reference", RATIOS[name])["group"] for name in SINGLE_RATIOS},
    }
    found = {"true auc": true["auc"], "uncorrected": covers(auc(replace(ours, noise_share=0)), true["auc"])}
    found |= {name: covers(estimate, true[name]) for name, estimate in estimates.items()}
    for figures in (true, rival_true):  # a ratio is compared by its closeness to 1
        figures["equal_opportunity"] = min(figures["equal_opportunity"], 1 / figures["equal_opportunity"])
    questions = [("ours", "rival", name) for name in COMPARED]
    for difference in compare({"ours": ours, "rival": rival}, cohort.grouping, questions):
        name = difference.figure
        found[f"difference in {name}"] = covers(difference, true[name] - rival_true[name])
    return found


def coverage(design: Design, learner: Learner, trials: int, random: np.random.Generator) -> pd.Series:
    learner = ridge_per_group if design.model_per_group else learner
    shares = pd.DataFrame([trial(design, learner, random) for _ in range(trials)]).mean()
    differences = [f"difference in {name}" for name in COMPARED]
    worst = {"worst ratio": shares[list(SINGLE_RATIOS)].min(), "worst difference": shares[differences].min()}
    return pd.concat([shares.drop([*SINGLE_RATIOS, *differences]), pd.Series(worst)])


RIDGE_DESIGNS = {
    "60 people, 20 features, chance": Design(60, 20, 0.5),
    "150, 2, chance": Design(150, 2, 0.5),
    "150, 20, chance": Design(150, 20, 0.5),
    "150, 20, weak": Design(150, 20, 0.68),
    "150, 20, strong": Design(150, 20, 0.88),
    "150, 100": Design(150, 100, 0.85),
    "900, 20, chance": Design(900, 20, 0.5),
    "900, 100": Design(900, 100, 0.75),
    "300, 20, a tenth positive": Design(300, 20, 0.68, positive_every=10),
    "120, 20, ten folds": Design(120, 20, 0.6, folds=10),
    "150, 20, 1 to 8 samples each": Design(150, 20, 0.6, most_samples=8),
    "180, 20, three sites": Design(180, 20, 0.68, folds=3, sites=True),
    "300, 20, a model for each group": Design(300, 20, 0.68, positive_every=6, model_per_group=True),
}
PLUS_DESIGNS = {"150, 20, chance": Design(150, 20, 0.5), "150, 20, weak": Design(150, 20, 0.68)}


def main() -> None:
    parts = {"ridge": (ridge, RIDGE_DESIGNS, 1), "plus": (fairrefuse_plus, PLUS_DESIGNS, 0.5)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="for each design; plus runs half as many")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else parts:
        learner, designs, share = parts[part]
        for number, (name, design) in enumerate(designs.items()):
            random = np.random.default_rng([arguments.seed, number])
            shares = coverage(design, learner, round(arguments.trials * share), random)
            print(
                f"{part}: {name}:",
                ", ".join(f"{key} {value:.1%}" for key, value in shares.items()),
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
