"""Activity counts: joining epochs, and Choi's rule for when the device was off."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording

# Choi, Liu, Matthews and Buchowski (2011), in minutes.
LEAST_OFF, LONGEST_SPIKE, STILL_AROUND_A_SPIKE = 90, 2, 30


def worn_epochs(
    rows: pd.DataFrame,
    *,
    movement: Collection[str],
    summed: Collection[str],
    own_epoch: float,
    epoch: float,
    start: float | None,
    where: str,
) -> Recording:
    """A device's rows as epochs of `epoch` seconds, without values where it was off.

    Args:
        rows: The features, with a row for every epoch of the device.
        movement: The columns that are all zero when the device is still.
        summed: The columns that add up over time. The others are averaged.
        own_epoch: The seconds in each row.
        epoch: A multiple of that.
        start: The first row's moment, if it is known.
        where: The file's name, for messages.
    """
    if epoch % own_epoch:
        raise FairReFuseError(
            f"{where} has epochs of {own_epoch:g} s, which cannot be joined into epochs of {epoch:g} s. "
            f"Export it with those."
        )
    limits.check_recording(int(len(rows) * own_epoch / epoch), len(rows.columns), where)
    seconds, counts = np.arange(len(rows)) * own_epoch, rows[list(movement)].sum(axis=1, min_count=1)
    minute = (seconds // 60).astype(int)
    by_minute = counts.groupby(minute).sum(min_count=1).reindex(range(minute[-1] + 1), method="ffill")
    off = choi_non_wear(by_minute.to_numpy())[minute] | counts.isna().to_numpy()
    # A mean, scaled up, so that an epoch that is partly missing does not look like rest.
    joined = rows.mask(np.broadcast_to(off[:, None], rows.shape)).groupby(seconds // epoch).mean()
    joined[list(summed)] *= epoch / own_epoch
    return Recording(tuple(joined), joined.to_numpy(np.float32), joined.index.to_numpy(float) * epoch, start)


def choi_non_wear(counts: np.ndarray) -> np.ndarray:
    """Which minutes lie in a long run without counts. A short spike amid stillness does not end a run."""
    still = ~(counts > 0)
    if not len(still):
        return still
    starts, lengths = _runs(still)
    before, after = np.append(0, lengths[:-1]), np.append(lengths[1:], 0)
    spike = (lengths <= LONGEST_SPIKE) & (np.minimum(before, after) >= STILL_AROUND_A_SPIKE)
    still = np.repeat(still[starts] | spike, lengths)
    starts, lengths = _runs(still)
    return np.repeat(still[starts] & (lengths >= LEAST_OFF), lengths)


def _runs(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.append(True, flags[1:] != flags[:-1]))
    return starts, np.diff(starts, append=len(flags))


def numbers_in(cells: pd.DataFrame, where: str) -> pd.DataFrame:
    """Cells of text as numbers. Empty cells and `NaN` are missing, and a comma is a decimal mark."""
    if cells.empty:
        raise FairReFuseError(f"{where} has a header and no epochs. Export it again.")
    try:
        return cells.apply(lambda column: column.str.strip().str.replace(",", ".").replace("", "nan")).astype(
            float
        )
    except ValueError as error:
        raise FairReFuseError(f"{where} has text among its epochs ({error}). Export it again.") from None
