"""Adding the encoders' logits to the linear blend, as far as held-out people bear them out."""

import numpy as np

from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import fit_blend

# The networks overlap with the linear blend, so one that is clearly weaker starts from next to nothing.
POWER = 4


def fit_networks(
    linear: np.ndarray, logits: np.ndarray, held_out: np.ndarray, targets: Targets
) -> tuple[np.ndarray, np.ndarray]:
    """Each network's centre; and the weights of the networks, then of `linear`, then a bias."""
    targets, logits = targets.take(held_out), logits[held_out]
    if len(set(targets.labels)) < 2:
        return np.zeros(logits.shape[1]), np.append(np.zeros(logits.shape[1]), [1.0, 0.0])
    seen = ~np.isnan(logits) * targets.balanced().weights[:, None]
    centres = (seen * np.nan_to_num(logits)).sum(axis=0) / seen.sum(axis=0).clip(1e-9)
    parts = np.column_stack([linear[held_out], np.nan_to_num(logits - centres)])
    trusted, *others, bias = fit_blend(parts, targets, power=POWER)
    return centres, np.array([*others, trusted, bias])


def as_if_held_out(
    added: np.ndarray, linear: np.ndarray, held_out: np.ndarray, targets: Targets, rows: np.ndarray
) -> np.ndarray:
    """What the networks add to each logit, with a stand-in wherever they were trained on the sample.

    There they are too sure, which would hide gaps and move the threshold. The stand-in is drawn
    from a regression among the held-out samples of `rows`, on the linear logit, label and groups.
    """
    known = rows[held_out[rows]]
    if held_out.all() or not len(known):
        return added
    inputs = np.column_stack([linear, targets.labels, *targets.memberships])
    inputs -= inputs[known].mean(axis=0)
    gram, mean = inputs[known].T @ inputs[known], added[known].mean()
    expected = mean + inputs @ np.linalg.solve(gram + np.eye(len(gram)), inputs[known].T @ added[known])
    # By rank, so that the draws do not depend on the order of the rows.
    noise = np.random.default_rng(0).standard_normal(len(added))[linear.argsort(kind="stable").argsort()]
    return np.where(held_out, added, expected + noise * np.std((added - expected)[known]))
