"""Blending held-out scores. Each step is held near a prior, so that a handful of people cannot wreck it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, softmax

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Targets

# Before the fit, a part's share is in proportion to this power of its correlation with the outcome.
POWER = 2
# The networks overlap with the others' blend, so one that is clearly weaker starts from next to nothing.
LATE_POWER = 4
# That blend's prior share, in networks that predict as well. Their held-out people also chose their epoch.
EARLY_TRUST = 8.0
# It is also in proportion to this power of the part's likelihood, so that one that is clearly worse fades.
TEMPERING = 0.1
WEIGHT_SPREAD = 0.3  # of a part's weight, as a share of all parts' together
# In log odds for each standard deviation. The floor keeps the ranking when a few people contradict it.
SLOPE, LOWEST_SLOPE = 0.5, 0.05
BIAS_SPREAD = 5.0


@dataclass(frozen=True)
class Blend:
    """A weighted sum of the experts' scores."""

    weights: dict[str, np.ndarray]  # by expert, [part]
    bias: float = 0.0

    @classmethod
    def fit(cls, held_out: Mapping[str, np.ndarray], outcome: np.ndarray, targets: Targets) -> Self:
        """A score that rises with `outcome`, from each expert's held-out [row, part] scores."""
        sizes = np.array([scores.shape[1] for scores in held_out.values()])
        # An expert gains less than a full share for each further part, as its parts overlap.
        trust = np.repeat(sizes, sizes) ** -0.5
        weights = _fit_weights(np.hstack(list(held_out.values())), outcome, targets, trust, POWER)
        return cls(dict(zip(held_out, np.split(weights, sizes.cumsum()[:-1]), strict=True)))

    def joined(
        self, name: str, parts: np.ndarray, own: np.ndarray, outcome: np.ndarray, targets: Targets
    ) -> Self:
        """With one more expert, which held out only some rows. All arguments are of those rows.

        `parts` has its [row, part] scores, and `own` has this blend's.
        """
        if len(set(targets.labels)) < 2 or not parts.size:
            return type(self)(self.weights | {name: np.zeros(parts.shape[1])}, self.bias)
        trust = np.append(EARLY_TRUST, np.ones(parts.shape[1]))
        kept, *added = _fit_weights(np.column_stack([own, parts]), outcome, targets, trust, LATE_POWER)
        scaled = self.scaled(kept, 0.0)
        return type(self)(scaled.weights | {name: np.array(added)}, scaled.bias)

    def scaled(self, slope: float, bias: float) -> Self:
        return type(self)(
            {name: slope * weights for name, weights in self.weights.items()}, slope * self.bias + bias
        )

    def apply(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """What the experts in `scores` add up to, with the bias."""
        return np.sum([parts @ self.weights[name] for name, parts in scores.items()], axis=0) + self.bias

    def arrays(self) -> Arrays:
        return {**nest("weights", self.weights), "bias": np.array(self.bias)}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(dict(sorted(unnest("weights", arrays).items())), float(arrays["bias"]))


def as_if_held_out(
    added: np.ndarray, known_of_all: np.ndarray, held_out: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """What the networks add to each score, with a stand-in wherever they were trained on the sample.

    There they are too sure, which would hide gaps and move the threshold. The stand-in is drawn from a
    regression on the columns of `known_of_all`, among the held-out samples of `rows`.
    """
    known = rows[held_out[rows]]
    if held_out.all() or not len(known):
        return added
    inputs = known_of_all - known_of_all[known].mean(axis=0)
    gram, mean = inputs[known].T @ inputs[known], added[known].mean()
    expected = mean + inputs @ np.linalg.solve(gram + np.eye(len(gram)), inputs[known].T @ added[known])
    # By rank, so that the draws do not depend on the order of the rows.
    noise = np.random.default_rng(0).standard_normal(len(added))[
        inputs[:, 0].argsort(kind="stable").argsort()
    ]
    return np.where(held_out, added, expected + noise * np.std((added - expected)[known]))


def standardise(columns: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """[row] or [row, column] values at mean 0 and variance 1, and the factors used. A constant becomes 0."""
    centred = columns - np.average(columns, axis=0, weights=targets.shares)
    deviations = np.sqrt(np.average(np.square(centred), axis=0, weights=targets.shares))
    gains = np.where(deviations > 1e-9, 1 / np.maximum(deviations, 1e-9), 0.0)
    return centred * gains, gains


def independent_weights(terms: np.ndarray, weights: np.ndarray, targets: Targets) -> np.ndarray:
    """`weights`, scaled to sum to the number of independent rows that a weighted mean of `terms` is worth.

    That is Kish's effective size, over the design effect of a person's terms going together.
    """
    terms = weights * terms
    effect = np.square(np.bincount(targets.people, terms)).sum() / max(terms @ terms, 1e-300)
    return weights * weights.sum() / (weights @ weights) / max(effect, 1.0)


def correlations_with(
    outcome: np.ndarray, parts: np.ndarray, targets: Targets
) -> tuple[np.ndarray, np.ndarray]:
    """Each standardised part's correlation with `outcome`, if positive, and `independent_weights`."""
    outcome = standardise(outcome, targets)[0]
    correlations = np.average(parts * outcome[:, None], axis=0, weights=targets.shares).clip(0, 0.999)
    best = correlations.argmax()
    errors = parts[:, best] * (outcome - correlations[best] * parts[:, best])
    return correlations, independent_weights(errors, targets.shares, targets)


def _fit_weights(
    parts: np.ndarray, outcome: np.ndarray, targets: Targets, trust: np.ndarray, power: int
) -> np.ndarray:
    """The most probable non-negative weights of [row, part] scores, under a normal prior.

    The prior is their mean, weighted by `trust` and by how well each predicts alone.
    """
    if not parts.shape[1]:
        return np.zeros(0)
    (parts, gains), (outcome, _) = standardise(parts, targets), standardise(outcome, targets)
    correlations, weights = correlations_with(outcome, parts, targets)
    shares = trust * correlations**power
    shares[0] += 0.1**power
    shares *= softmax(-TEMPERING * weights.sum() / 2 * np.log1p(-np.square(correlations)))
    shares /= shares.sum()
    mean = parts @ shares
    # A logistic link, as least squares would reward a part merely for levelling off where the outcome does.
    places = (outcome - outcome.min()) / max(np.ptp(outcome), 1e-12)
    weights = weights * tosses_worth(places)
    slope, _ = fit_near_prior(mean[:, None], places, weights, prior=[SLOPE], spread=2.0)
    slope = max(slope, LOWEST_SLOPE)
    return (
        fit_near_prior(parts, places, weights, prior=slope * shares, spread=WEIGHT_SPREAD * slope)[:-1]
        * gains
    )


def tosses_worth(places: np.ndarray) -> float:
    """How many labels one of these values from 0 to 1 is worth, as it varies less than a coin does."""
    return float(max(places.mean() * (1 - places.mean()), 1e-12) / max(places.var(), 1e-12))


def fit_near_prior(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, *, prior: ArrayLike, spread: float
) -> np.ndarray:
    """The most probable non-negative weights of [row, part] `inputs`, then a bias, under a normal prior.

    No weight falls below a fiftieth of its prior.
    """
    columns = np.vstack([inputs.T, np.ones(len(inputs))])
    centre, precision = np.append(prior, 0.0), np.append([spread] * inputs.shape[1], BIAS_SPREAD) ** -2

    def cost(blend: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = blend @ columns, precision * (blend - centre)
        chances = expit(logits)
        surprise = np.maximum(logits, 0) - np.log(np.maximum(chances, 1 - chances)) - labels * logits
        gradient = columns @ (weights * (chances - labels)) + pull
        return weights @ surprise + pull @ (blend - centre) / 2, gradient

    bounds = [*((weight / 50, None) for weight in centre[:-1]), (None, None)]
    return minimize(cost, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-11).x
