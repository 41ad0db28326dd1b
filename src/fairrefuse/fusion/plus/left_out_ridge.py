"""Ridge regression at many penalties, with each person left out in turn, from one eigendecomposition."""

from collections.abc import Iterator

import numpy as np

from fairrefuse.cohort.fold import Targets

# Multiples of the inputs' total variance over the rows. The best multiple is near the ratio of noise
# to signal, whatever the cohort's size and width.
PENALTIES = 4.0 ** np.arange(-3, 5)
# Rows are handled in blocks of about this many cells, so that memory does not grow with the cohort.
BLOCK_CELLS = 2_000_000


def fit_ridges(inputs: np.ndarray, outcomes: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Predict each column of `outcomes`, less its mean, at each of `PENALTIES`. Every person weighs the same.

    Returns:
        The coefficients, as [penalty, input + 1, outcome] with the bias last. Then the predictions
        [penalty, row, outcome] of the fits that leave out the row's person, which are exact.
    """
    shares = targets.shares / targets.shares.sum()
    roots, outcomes = np.sqrt(shares)[:, None], outcomes - shares @ outcomes
    blocks = np.array_split(np.arange(len(inputs)), -(-inputs.size // BLOCK_CELLS) or 1)
    centre = np.sum([shares[rows] @ inputs[rows] for rows in blocks], axis=0)

    def weighted(rows: np.ndarray | slice) -> np.ndarray:
        return (inputs[rows] - centre) * roots[rows]

    if wide := inputs.shape[1] > len(inputs):  # the rows' Gram matrix is then the smaller one
        whole = weighted(slice(None))
        spectrum, left = _decompose(whole @ whole.T)
        loadings = left.T @ (roots * outcomes)
    else:
        gram, cross = np.zeros((inputs.shape[1],) * 2), np.zeros((inputs.shape[1], outcomes.shape[1]))
        for rows in blocks:
            block = weighted(rows)
            gram += block.T @ block
            cross += block.T @ (roots[rows] * outcomes[rows])
        spectrum, right = _decompose(gram)
        right /= np.sqrt(spectrum)
        loadings = right.T @ cross
    kept = spectrum / (spectrum + PENALTIES[:, None] * spectrum.sum() / len(inputs))  # [penalty, component]
    fitted = kept[..., None] * loadings
    slopes = whole.T @ (left / spectrum @ fitted) if wide else right @ fitted

    unseen = np.zeros((len(PENALTIES), *outcomes.shape))
    for rows in _people_of_equal_size(targets.people, len(spectrum)):
        basis = left[rows] if wide else (weighted(rows.ravel()) @ right).reshape(*rows.shape, -1)
        unseen[:, rows] = _left_out(basis, kept, fitted, roots[rows], outcomes[rows])
    return np.concatenate([slopes, -(centre @ slopes)[:, None]], axis=1), unseen


def _decompose(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spectrum, basis = np.linalg.eigh(gram)
    real = spectrum > 1e-10 * max(1.0, spectrum.max(initial=0))
    return spectrum[real], basis[:, real]


def _people_of_equal_size(people: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """Blocks of row numbers, as [person, sample]. Nobody can be left out of a cohort of one."""
    order = np.argsort(people, kind="stable")
    _, starts, sizes = np.unique(people[order], return_index=True, return_counts=True)
    for size in np.unique(sizes) if len(sizes) > 1 else ():
        rows = order[starts[sizes == size, None] + np.arange(size)]
        step = max(1, BLOCK_CELLS // (size * max(width, size)))
        yield from (rows[start : start + step] for start in range(0, len(rows), step))


def _left_out(
    basis: np.ndarray, kept: np.ndarray, fitted: np.ndarray, roots: np.ndarray, outcomes: np.ndarray
) -> np.ndarray:
    """A person's residuals without them are (I - H)^-1 times those with them, H being their hat block."""
    people, size, _ = basis.shape
    flat = basis.reshape(people * size, basis.shape[2])
    residuals = roots * outcomes - (flat @ fitted).reshape(len(kept), *outcomes.shape)
    if size == 1:
        residuals /= 1 - np.square(roots) - (kept @ np.square(flat).T)[..., None, None]
    else:
        beyond_mean = np.eye(size) - roots @ roots.mT
        for index, share in enumerate(kept):
            residuals[index] = np.linalg.solve(beyond_mean - basis * share @ basis.mT, residuals[index])
    # The others' mean outcome falls as a person's own rises. Left in, it would rank people backwards.
    shares = np.square(roots)
    others_mean = -(shares * outcomes).sum(axis=1, keepdims=True) / (1 - shares.sum(axis=1, keepdims=True))
    return outcomes - residuals / roots - others_mean
