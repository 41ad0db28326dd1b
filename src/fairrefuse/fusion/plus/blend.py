"""Blending held-out scores. Each step is held near a prior, so that a handful of people cannot wreck it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Targets

BIAS_SPREAD = 5.0
# Before the fit, a part's share is in proportion to this power of its correlation with the label.
POWER = 2
# The networks overlap with the others' blend, so one that is clearly weaker starts from next to nothing.
LATE_POWER = 4
WEIGHT_SPREAD = 0.35  # in log odds for each standard deviation of a part
# A floor above zero keeps the ranking when the few held-out people happen to contradict it.
LOWEST_SLOPE = 0.1


@dataclass(frozen=True)
class Blend:
    """A weighted sum of the experts' scores, which gives log odds for balanced classes."""

    weights: dict[str, np.ndarray]  # by expert, [part]
    bias: float

    @classmethod
    def fit(cls, held_out: Mapping[str, np.ndarray], targets: Targets) -> Self:
        """`held_out` has each expert's scores, as [row, part, outcome]."""
        parts = [scores[..., 0] for scores in held_out.values()]
        *weights, bias = _fit_weights(np.hstack(parts), targets, POWER)
        by_expert = np.split(np.array(weights), np.cumsum([scores.shape[1] for scores in parts])[:-1])
        return cls(dict(zip(held_out, by_expert, strict=True)), bias)

    def joined(self, name: str, parts: np.ndarray, logits: np.ndarray, targets: Targets) -> Self:
        """With one more expert, which held out only some rows. All arguments are of those rows.

        `parts` has its scores, as [row, part], and `logits` are this blend's.
        """
        if len(set(targets.labels)) < 2:
            return type(self)(self.weights | {name: np.zeros(parts.shape[1])}, self.bias)
        own, *added, bias = _fit_weights(np.column_stack([logits, parts]), targets, LATE_POWER)
        weights = {expert: own * weights for expert, weights in self.weights.items()}
        return type(self)(weights | {name: np.array(added)}, own * self.bias + bias)

    def apply(self, scores: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The logit that the experts in `scores` add up to, and the shortcut that is in it."""
        total = np.sum([np.einsum("rpo,p->or", scores[name], self.weights[name]) for name in scores], axis=0)
        return total[0] + self.bias, total[1]

    def arrays(self) -> Arrays:
        return {**nest("weights", self.weights), "bias": np.array(self.bias)}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(dict(sorted(unnest("weights", arrays).items())), float(arrays["bias"]))


def as_if_held_out(
    added: np.ndarray, others: np.ndarray, held_out: np.ndarray, targets: Targets, rows: np.ndarray
) -> np.ndarray:
    """What the networks add to each logit, with a stand-in wherever they were trained on the sample.

    There they are too sure, which would hide gaps and move the threshold. The stand-in is drawn
    from a regression among the held-out samples of `rows`, on the other experts' logit, label and groups.
    """
    known = rows[held_out[rows]]
    if held_out.all() or not len(known):
        return added
    inputs = np.column_stack([others, targets.labels, *targets.memberships])
    inputs -= inputs[known].mean(axis=0)
    gram, mean = inputs[known].T @ inputs[known], added[known].mean()
    expected = mean + inputs @ np.linalg.solve(gram + np.eye(len(gram)), inputs[known].T @ added[known])
    # By rank, so that the draws do not depend on the order of the rows.
    noise = np.random.default_rng(0).standard_normal(len(added))[others.argsort(kind="stable").argsort()]
    return np.where(held_out, added, expected + noise * np.std((added - expected)[known]))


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


def _fit_weights(parts: np.ndarray, targets: Targets, power: int) -> np.ndarray:
    """Weights for [row, part] scores, then a bias, that give log odds for balanced classes.

    The first part is the trusted one: other things equal, its prior share is twice another's.
    """
    gains, centres, correlations = standardise(parts, targets)
    standard = (parts - centres) * gains
    shares = correlations**power
    shares[0] = 2 * shares[0] + 0.1**power
    mean = standard @ shares / shares.sum()
    weights = informative_weights(mean, targets)
    slope, _ = fit_near_prior(mean[:, None], targets.labels, weights, prior=[1.0], spread=1.0)
    prior = max(slope, LOWEST_SLOPE) * shares / shares.sum()
    blend = fit_near_prior(standard, targets.labels, weights, prior=prior, spread=WEIGHT_SPREAD)
    return np.append(blend[:-1] * gains, blend[-1] - blend[:-1] * gains @ centres)


def informative_weights(scores: np.ndarray, targets: Targets) -> np.ndarray:
    """Class-balanced weights that sum to the number of independent rows that these are worth.

    That is Kish's effective size, over the design effect of a person's scores going together.
    """
    weights = targets.balanced().weights
    means = np.bincount(targets.labels, weights * scores) / np.bincount(targets.labels, weights).clip(1e-12)
    terms = weights * (scores - means[targets.labels]) * (2 * targets.labels - 1)
    effect = np.square(np.bincount(targets.people, terms)).sum() / max(terms @ terms, 1e-300)
    return weights * weights.sum() / (weights @ weights) / max(effect, 1.0)


def standardise(parts: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's 1 / deviation, mean, and correlation with the label if positive, in balanced classes."""
    weights = targets.balanced().weights
    weights = weights / weights.sum()
    centres = weights @ parts
    deviations = np.sqrt(weights @ np.square(parts - centres))
    gains = np.divide(1, deviations, out=np.zeros(len(centres)), where=deviations > 1e-9)
    return gains, centres, ((weights * (2 * targets.labels - 1)) @ (parts - centres) * gains).clip(0, 0.999)
