"""Telling features in other units from those of another population."""

import re
from collections.abc import Sequence

import numpy as np

from fairrefuse.cohort.scaling import NORMAL_IQR, QUARTILES, Scaler, quantiles

# Fewer people may just be unusual. A spread takes more people to measure than a median does.
FEWEST_PEOPLE, FEWEST_FOR_A_SPREAD = 5, 10
SMALLEST_FACTOR = 1.5  # miles to kilometres is 1.6
# In standard deviations: two cohorts that hardly overlap, and two that no choice of people gives.
APART, FAR_APART = 2.5, 12
# Where cohorts overlap, as for skewed or centred features, populations differ by less than this factor.
LARGE_FACTOR = 5
# Older people are also more varied in age, which looks like a factor.
_AGE = re.compile(r"(^|[\W_])age([\W_]|$)", re.IGNORECASE)


def in_other_units(
    features: Sequence[str],
    means: np.ndarray,
    training: Scaler,
    people: int,
    training_people: int,
    *,
    thinned: bool = False,
) -> dict[str, tuple[float, float]]:
    """The features whose units plainly changed, each with its median in training and in the cohort.

    Other units multiply the level and the spread by one factor. Another population moves the level alone,
    or still overlaps the training people.

    Args:
        features: The names of the columns of `means`.
        means: The cohort's [sample, feature].
        training: The scaler of the training samples' means.
        people: How many people the cohort holds.
        training_people: How many the model was trained on.
        thinned: Whether the frames came faster than in training. Then a fall is suspect even where the
            cohorts overlap, since a count per frame falls with the frame's length.
    """
    count = np.minimum(people, (~np.isnan(means)).sum(axis=0))
    low, median, high = quantiles(means.T.astype(np.float64), QUARTILES)
    spread = (high - low) / NORMAL_IQR
    # A feature that is mostly one value has no spread to compare.
    comparable = (count >= FEWEST_PEOPLE) & (training.gain > 0) & (training.median != 0) & (spread > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        level, width = np.log(median / training.median), np.log(spread / training.spread)
        error = 1.17 * np.sqrt(1 / count + 1 / training_people)  # of `width`, for normal data
        distance = np.abs(median - training.median)
        fell = thinned & (level < 0) & (training.median > training.spread)
        scaled = (
            (np.abs(level) >= np.log(SMALLEST_FACTOR) + error / 2)
            & (fell | (distance >= APART * (spread + training.spread) / 2))
            & (np.abs(width - level) <= np.minimum(0.3 + 2 * error, np.abs(width) + error))
            & ((np.abs(level) >= np.log(LARGE_FACTOR)) | [not _AGE.search(name) for name in features])
        )
        # Quartiles of a mixture, as of cotinine in smokers and others, jump with the mixture's shares.
        mixture = (low >= 0) & (np.minimum(training.median / training.spread, median / spread) < 0.25)
        stretched = (
            (count >= FEWEST_FOR_A_SPREAD)
            & (np.abs(width) >= np.log(LARGE_FACTOR) + 3 * error)
            & (~mixture | (np.minimum(np.abs(level), np.abs(width)) >= 3 * np.log(LARGE_FACTOR)))
            & (np.abs(median / spread - training.median / training.spread) <= 1)
        )
        offset = distance >= FAR_APART * np.maximum(spread, training.spread) * np.exp(error)  # as in °C to °F
        offset &= [not _AGE.search(name) for name in features]
    return {
        features[column]: (float(training.median[column]), float(median[column]))
        for column in np.flatnonzero(comparable & (scaled | stretched | offset)).tolist()
    }
