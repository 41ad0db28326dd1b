"""Do the intervals, verdicts and comparisons keep their promises? Simulated predictions with a known truth.

python benchmarks/interval_coverage.py [--trials 2000] [--only ratios|repeated|claims]
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from threadpoolctl import threadpool_limits

from fairrefuse.assessment.comparisons import compare
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc, auc_within_groups
from fairrefuse.assessment.rates import balanced_accuracy_with_limits, rates_of
from fairrefuse.assessment.ratios import RATIOS, Ratio, deciding_ratio, ratio_by_group


@dataclass(frozen=True)
class Design:
    """`cells` counts people: the group's positives and negatives, then the reference's."""

    cells: tuple[int, int, int, int]
    samples: tuple[int, int] = (1, 1)  # the fewest and the most that a person gives
    shared: float = 0.0  # how much of a sample's noise is its person's
    both_labels: bool = False  # whether each sample draws its own label, at its group's base rate


DAIC_WOZ, D_VLOG = (7, 16, 7, 17), (41, 32, 82, 57)
DESIGNS = {
    "DAIC-WOZ size (47)": Design(DAIC_WOZ),
    "D-Vlog size (212)": Design(D_VLOG),
    "47, 1 to 8 samples each": Design(DAIC_WOZ, (1, 8), 0.6),
    "212, 1 to 8 samples each": Design(D_VLOG, (1, 8), 0.6),
    "212, 1 to 8 identical samples each": Design(D_VLOG, (1, 8), 1.0),
}
# The chance of a positive prediction in each cell.
FAIR, UNFAIR = (0.6, 0.3, 0.6, 0.3), (0.45, 0.15, 0.7, 0.3)
GAP = (0.7, 0.405, 0.7, 0.15)  # a 2.7-fold gap in false positives
# Few people with many samples. At a share of 0.5, 90% of people's own rates around 0.15 lie in 0.001 to 0.57.
REPEATED = {
    (sum(cells), f"{samples[0]} to {samples[1]}", "both" if both else "one", shared): Design(
        cells, samples, shared, both
    )
    for cells, samples, both, sharing in [
        ((5, 10, 5, 10), (30, 50), True, (0, 0.1, 0.25, 0.5, 0.8)),
        ((5, 10, 5, 10), (2, 78), True, (0.1, 0.5)),
        ((5, 10, 5, 10), (30, 50), False, (0.1, 0.5)),
        ((2, 4, 2, 4), (30, 50), True, (0.1, 0.5, 0.8)),
        ((15, 30, 15, 30), (30, 50), True, (0.5,)),
    ]
    for shared in sharing
}
COMPARED = ("auc", "balanced_accuracy", "equalised_odds")


class Cohort:
    def __init__(self, design: Design, random: np.random.Generator) -> None:
        self.design, self.random = design, random
        cell = np.repeat(np.arange(4), design.cells)
        self.person = np.repeat(
            np.arange(len(cell)), random.integers(*design.samples, len(cell), endpoint=True)
        )
        self.cell = cell[self.person]
        if design.both_labels:
            group, cells = self.cell // 2, np.reshape(design.cells, (2, 2))
            self.cell = 2 * group + (random.random(len(group)) < (cells[:, 1] / cells.sum(axis=1))[group])
        self.ids = pd.RangeIndex(len(self.person))
        self.grouping = Grouping(("group", "reference"), "reference", pd.Series(self.cell // 2))

    def noise(self, seeds: int = 1) -> np.ndarray:
        """Standard normal, as [seed, sample]."""
        of_person = self.random.normal(size=(seeds, sum(self.design.cells)))[:, self.person]
        own = self.random.normal(size=of_person.shape)
        return np.sqrt(self.design.shared) * of_person + np.sqrt(1 - self.design.shared) * own

    def predictions(self, score: np.ndarray) -> Predictions:
        rows, seeds = self.ids.to_numpy(), tuple(range(len(score)))
        return Predictions(
            seeds, self.ids, rows, self.person, np.ones(len(rows)), self.cell % 2 == 0, score > 0, score
        )


def ratios(design: Design, chances: tuple[float, ...], random: np.random.Generator) -> dict[str, Ratio]:
    cohort = Cohort(design, random)
    predictions = cohort.predictions(ndtri(chances)[cohort.cell] + cohort.noise())
    table = {name: rates_of(rows) for name, rows in cohort.grouping.split(predictions).items()}
    return {
        name: deciding_ratio(
            ratio_by_group(table, "reference", rates), table, cohort.grouping, rates, sum(design.cells)
        )
        for name, rates in RATIOS.items()
    }


def truth(design: Design, chances: tuple[float, ...]) -> dict[str, float]:
    people, said = np.reshape(design.cells, (2, 2)), np.reshape(chances, (2, 2))
    right = np.column_stack([said[:, 0], 1 - said[:, 1]])
    true = {
        "statistical_parity": np.divide(*np.average(said, axis=1, weights=people)),
        "equal_opportunity": np.divide(*said[:, 0]),
        "false_positive_parity": np.divide(*said[:, 1]),
        "equal_accuracy": np.divide(*np.average(right, axis=1, weights=people)),
    }
    return true | {"equalised_odds": max(said[0] / said[1], key=lambda ratio: abs(np.log(ratio)))}


def coverage(design: Design, trials: int, random: np.random.Generator) -> dict[str, dict[str, float]]:
    """For each ratio: the lower coverage and the higher undefined share of a fair and an unfair model."""
    found: dict[str, dict[str, float]] = {name: {"coverage": 1, "undefined": 0} for name in RATIOS}
    for chances in (FAIR, UNFAIR):
        true, runs = truth(design, chances), [ratios(design, chances, random) for _ in range(trials)]
        for name, shares in found.items():
            defined = [run[name] for run in runs if run[name].value is not None]
            covered = np.mean([ratio.low <= true[name] <= ratio.high for ratio in defined])
            shares["coverage"] = min(shares["coverage"], covered)
            shares["undefined"] = max(shares["undefined"], 1 - len(defined) / trials)
            if chances == FAIR:
                shares["fair called outside"] = np.mean([run[name].verdict == "outside" for run in runs])
    return found


def repeated(design: Design, trials: int, random: np.random.Generator) -> dict[str, float]:
    """How often the 2.7-fold gap is called outside, and how often each kind of interval covers its truth."""
    positive, negative = ndtri(GAP[0]), ndtri(GAP[1::2])
    area = float(ndtr((positive - negative) / np.sqrt(2)).mean())  # pooled or within: the positives are alike
    true = {"ratio": GAP[1] / GAP[3], "rate": GAP[3], "auc": area, "auc within": area}
    true["balanced accuracy"] = (GAP[0] + 1 - np.mean(GAP[1::2])) / 2
    outcomes = []
    for _ in range(trials):
        cohort = Cohort(design, random)
        rows = cohort.predictions(ndtri(GAP)[cohort.cell] + cohort.noise())
        table = {name: rates_of(members) for name, members in cohort.grouping.split(rows).items()}
        ratio = ratio_by_group(table, "reference", RATIOS["false_positive_parity"])["group"]
        found = {
            "ratio": ratio,
            "rate": table["reference"]["false_positive_rate"].estimate(),
            "auc": auc(rows),
            "auc within": auc_within_groups(rows, cohort.grouping),
            "balanced accuracy": Estimate(*balanced_accuracy_with_limits(rows, rows.prediction[0])),
        }
        covers = {name: (it.low or 0) <= true[name] <= (it.high or np.inf) for name, it in found.items()}
        outcomes.append({"decided": ratio.verdict == "outside", **covers})
    return pd.DataFrame(outcomes).mean().to_dict()


def power(trials: int, random: np.random.Generator) -> dict[str, float]:
    """Each ratio is 0.5 over a reference rate of 0.6. For equalised odds, only the recall differs."""
    halved = dict.fromkeys(RATIOS, (0.3, 0.3, 0.6, 0.6))
    halved |= {"equalised_odds": (0.3, 0.3, 0.6, 0.3), "equal_accuracy": (0.3, 0.7, 0.6, 0.4)}
    design = Design((200, 200, 200, 200))
    return {
        name: np.mean([ratios(design, chances, random)[name].verdict == "outside" for _ in range(trials)])
        for name, chances in halved.items()
    }


def claims(
    design: Design, trials: int, random: np.random.Generator, seed_spread: float, edge: float = 0
) -> float:
    """The share of reports that make any claim, of three, about two methods with three seeds each.

    Each seed's skill varies by `seed_spread`. The first method is better by `edge`, in the same units.
    """
    questions, claimed = [("first", "second", figure) for figure in COMPARED], 0
    for _ in range(trials):
        cohort = Cohort(design, random)
        common, sign = cohort.noise(), np.where(cohort.cell % 2, -1, 1)
        methods = {}
        for name, skill in (("first", 0.5 + edge), ("second", 0.5)):
            noise = 0.85 * common + 0.4 * cohort.noise() + 0.35 * cohort.noise(3)
            methods[name] = cohort.predictions(sign * random.normal(skill, seed_spread, (3, 1)) + noise)
        outcomes = {found.outcome for found in compare(methods, cohort.grouping, questions)}
        claimed += bool(outcomes & {"better", "worse"})
    return claimed / trials


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.1%}'.format)}", flush=True)


def show_ratios(trials: int, random: np.random.Generator) -> None:
    for name, design in DESIGNS.items():
        show(name, pd.DataFrame(coverage(design, trials, random)).T)
    show("A true ratio of 0.5 is called outside", pd.Series(power(trials // 4, random)))


def show_repeated(trials: int, random: np.random.Generator) -> None:
    table = pd.DataFrame({key: repeated(design, trials, random) for key, design in REPEATED.items()}).T
    show("Many samples a person", table.rename_axis(["people", "samples", "labels", "shared"]))


def show_claims(trials: int, random: np.random.Generator) -> None:
    cases = {"equal": (0, 0), "equal, seeds vary": (0.1, 0), "equal, seeds vary much": (0.25, 0)}
    cases["AUC 0.86 against 0.76"] = (0.03, 0.25)
    # DAIC-WOZ's cells are under 10 people, so no claim is ever made there.
    designs = {"40": Design((10, 10, 10, 10)), "212": Design(D_VLOG), "2,000": Design((300, 700, 300, 700))}
    designs["212, 1 to 8 samples each"] = Design(D_VLOG, (1, 8), 0.6)
    designs["28, 30 to 50 samples each"] = Design((7, 7, 7, 7), (30, 50), 0.25)
    shares = {
        name: {case: claims(design, trials // 2, random, *settings) for case, settings in cases.items()}
        for name, design in designs.items()
    }
    show("Reports that call one method better, by the number of people", pd.DataFrame(shares).T)


def main() -> None:
    parts = {"ratios": show_ratios, "repeated": show_repeated, "claims": show_claims}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.trials, np.random.default_rng(0))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
