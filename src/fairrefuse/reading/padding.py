"""Telling rows of zeros that pad recordings to one length from zeros that were measured."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.frames import unpadded

KIND = "zero_padding"


class ZeroRows(NamedTuple):
    """Where one recording has rows of zeros."""

    frames: int
    leading: int
    trailing: int
    longest_inner: int  # the longest run between other rows
    counted: bool  # its values are whole numbers, among which 0 is ordinary

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        filled = np.flatnonzero(values.any(axis=1))
        if len(filled) in (0, len(values)):
            return cls(len(values), 0, 0, 0, False)
        inner, rows = int(np.diff(filled).max(initial=1)) - 1, unpadded(values)
        whole = bool((np.nan_to_num(values, posinf=0, neginf=0) % 1 == 0).all())
        return cls(len(values), int(rows.start), len(values) - int(rows.stop), inner, whole)


def is_padded(modality: str, zeros: Sequence[ZeroRows], settings: ReadingSettings, account: Account) -> bool:
    """Whether to trim the modality's recordings. Zeros that may be either padding or data stop the run."""
    if not zeros or settings.trim_padding:
        return bool(zeros)
    table = pd.DataFrame(zeros)
    ends, has_inner = table[["leading", "trailing"]].max(axis=1), table["longest_inner"] > 0
    only_at_ends = (ends >= 2) & ~has_inner
    if only_at_ends.sum() > has_inner.sum():
        # Steps by the hour are 0 before and after the day, with no padding.
        clear = not table["counted"][only_at_ends].all() or _at_one_end(table[only_at_ends])
    else:
        # Where zeros also lie inside, as for a lost face or a device that is off, padding is far longer.
        longer = (ends > 3 * table["longest_inner"].quantile(0.9)) & (ends >= table["frames"] / 10)
        if longer.mean() < 0.25 or table["frames"].nunique() > 1 or not _at_one_end(table[longer]):
            return False
        clear = not table["counted"][longer].all()
    message = f"Recordings of {modality} start or end in rows of zeros that look like padding."
    if not clear:
        detail = "If they are, set `reading.trim_padding` (--trim-padding)."
        account.stop(KIND, message, detail=detail, trim_padding=True)
    elif KIND in settings.accept:
        account.overridden(KIND, f"{message} They are kept as measurements.", "reading.accept")
    else:
        account.note(KIND, f"{message} They are cut off; `--accept {KIND}` keeps them.")
        return True
    return False


def _at_one_end(table: pd.DataFrame) -> bool:
    return bool(min((table["leading"] >= 2).mean(), (table["trailing"] >= 2).mean()) < 0.25)
