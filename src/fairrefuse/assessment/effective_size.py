"""How many independent samples a mean is worth, when each person gives several."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtrit

from fairrefuse.assessment.intervals import ALPHA, Z

# A few people may miss the rare person who differs most, and so understate the variance between people.
# It is raised by this many people's worth of the rarer outcome. Without that, coverage falls to 89%.
UNSEEN_PEOPLE = 0.5


@dataclass(frozen=True)
class Size:
    """The people and samples behind a mean. `effective` is its interval's n."""

    people: int
    samples: int
    fewest: float  # Kish's (sum m)^2 / sum m^2: the n if each person's samples all agree
    most: float  # the n if all samples are independent
    design_effect: float = math.inf  # the mean's variance, over that from independent samples
    rarer_share: float = 0.5  # the mean or its complement, whichever is smaller
    fold_effect: float = 1.0  # the mean's variance, over that if the folds shared no training people

    @property
    def effective(self) -> float:
        return self.independent / self.fold_effect

    @property
    def independent(self) -> float:
        """Korn and Graubard's effective n. With one sample a person, it is the number of people."""
        if self.most <= self.fewest or math.isinf(self.design_effect):
            return self.fewest
        unseen = max(self.design_effect - 1, 0) * UNSEEN_PEOPLE / (self.fewest * self.rarer_share)
        student = float(stdtrit(max(self.fewest - 1, 1), 1 - ALPHA / 2))
        inflation = (self.design_effect + unseen) * (student / Z) ** 2
        return max(self.most / max(inflation, 1), self.fewest)

    def grown(self, times: float) -> Self:
        """With that many times the people, each with as many samples as now."""
        return replace(self, fewest=self.fewest * times, most=self.most * times)


def kish(weights: np.ndarray) -> float:
    """The number of equal weights that are worth as much as these."""
    total = float(weights.sum())
    return total**2 / float(weights @ weights) if total else 0.0


def person_errors(values: np.ndarray, person: np.ndarray, weight: np.ndarray, people: int = 0) -> np.ndarray:
    """Each person's part of the error of the weighted mean, as [seed, person], from values as [seed, row]."""
    share = weight / weight.sum()
    return np.array([np.bincount(person, share * (each - each @ share), people) for each in values])


def size_of(person: np.ndarray, sample: np.ndarray, weight: np.ndarray, values: np.ndarray | None) -> Size:
    """The size behind the weighted mean of `values`, which lie between 0 and 1, as [seed, row].

    Without values, or if they never vary, each person's samples are taken to agree.
    Variances are averaged over seeds, so that more seeds do not add to n.
    """
    by_person, by_sample = np.bincount(person, weight), np.bincount(sample, weight)
    size = Size(
        int(np.count_nonzero(by_person)), round(float(weight.sum())), kish(by_person), kish(by_sample)
    )
    if values is None or size.people < 2 or size.most <= size.fewest or np.allclose(values, values[:, :1]):
        return size
    share = weight / weight.sum()
    means = values @ share
    independent = ((values - means[:, None]) ** 2 @ share).mean() / size.most
    # Bell and McCaffrey's correction: people / (people - 1), or more for one who gives much of the mean.
    between = (person_errors(values, person, weight) ** 2 @ (1 / (1 - by_person / weight.sum()))).mean()
    rarer_share = float(min(means.mean(), 1 - means.mean()))
    return replace(size, design_effect=float(between / independent), rarer_share=rarer_share)
