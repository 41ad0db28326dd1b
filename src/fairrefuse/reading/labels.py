"""A column of labels or scores into 0, 1 or missing. A missing label is never 0."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import name_key
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Severity
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.codes import is_usual_code
from fairrefuse.reading.instruments import instrument_of
from fairrefuse.reading.numbers import MISSING, Decimal, parse_numbers

_POSITIVE = {"1", "true", "t", "yes", "y", "positive", "pos", "depression", "depressed", "case", "mdd"}
_NEGATIVE = {"0", "false", "f", "no", "n", "negative", "neg", "normal", "control", "healthy", "hc"}
_NEGATIVE |= {"notdepressed", "nondepressed", "nodepression", "nondepression"}
MISSING_ADVICE = " or list it in `reading.missing` (--missing)"
_UNKNOWN = MISSING | {"unknown"}


def parse_labels(cells: pd.Series, where: str, positive: str | None = None) -> pd.Series:
    """`cells` is text, named for its column and indexed by line."""
    cells = cells[~cells.str.lower().isin(_UNKNOWN)]
    words = cells.map(_canonical)
    if positive is None:
        wanted, invalid = "1", cells[~words.isin(["0", "1"])]
        advice = (
            "Use 0 and 1, or name the positive value in `reading.positive_label` (--positive-label), "
            "or give a score's `reading.cutoff` (--cutoff). "
            "A code for unknown goes in `reading.missing` (--missing)."
        )
    else:
        wanted = _canonical(positive)
        if len(words) and wanted not in set(words):
            raise FairReFuseError(
                f"`reading.positive_label` is {positive!r}, but the column `{cells.name}` of {where} "
                f"holds {abridge(sorted(set(cells)))}. Name one of those."
            )
        # A third value may be a typing error or a code for "not asked": it must not become 0.
        others = words[words != wanted]
        invalid = cells[others.index[others != others.mode().min()]] if len(others) else others
        advice = (
            f"A label has two values. Correct the cell. If the label is unknown, empty it{MISSING_ADVICE}."
        )
    if len(invalid):
        raise FairReFuseError(
            f"{where}, line {invalid.index[0]}, column `{cells.name}`: "
            f"{invalid.iloc[0]!r} is not a label. {advice}"
        )
    return (words == wanted).astype("Int8")


def _canonical(cell: str) -> str:
    word = loose_id(cell.strip())
    key = name_key(word) if word[:1].isalpha() and word[-1:].isalpha() else word
    return "1" if key in _POSITIVE else "0" if key in _NEGATIVE else key


def parse_scores(
    cells: pd.Series, where: str, limits: Sequence[float] | None = None, decimal: Decimal = "auto"
) -> pd.Series:
    """NaN where missing. `limits` are the lowest and highest possible score; by default, the instrument's."""

    def locate(row: int) -> str:
        return f"{where}, line {cells.index[row]}, column `{cells.name}`"

    instrument = None if limits else instrument_of(str(cells.name))
    low, high = limits or (0, instrument.high if instrument else np.inf)
    scores = pd.Series(parse_numbers(cells, locate, decimal=decimal), index=cells.index)
    if (coded := (scores < low) | (scores > high) | np.isinf(scores)).any():
        row = int(coded.argmax())
        scale = f", as {instrument.name if instrument else 'it'} runs from {low:g} to {high:g}"
        message = (
            f"{locate(row)}: {cells.iloc[row]!r} is not a score{scale if np.isfinite(high) else ''}. "
            f"If it stands for a missing one, empty the cell{MISSING_ADVICE}."
        )
        if is_usual_code(code := scores.iloc[row]):
            raise ChoiceNeededError(message, missing=[f"{cells.name}={code:g}"])
        raise FairReFuseError(f"{message} Another range goes in `reading.score_range` (--score-range).")
    return scores


def labels_from_scores(scores: pd.Series, cutoff: float) -> pd.Series:
    """1 for a score of `cutoff` or more."""
    return (scores >= cutoff).astype("Int8").mask(scores.isna())


def severity_of(
    scores: pd.Series, column: str, cutoff: float, limits: Sequence[float] | None = None
) -> Severity:
    """`scores` is indexed by sample id."""
    instrument = instrument_of(column)
    low, high = limits or ((0, instrument.high) if instrument else (None, None))
    return Severity(scores, column, cutoff, instrument.name if instrument else None, low, high)
