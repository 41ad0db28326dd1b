"""Cells of text into numbers, with either decimal mark, and never a guess between them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError

Decimal = Literal["auto", "point", "comma"]

NOT_A_NUMBER = (
    "is not a number. Correct the cell, or list it in `reading.missing` (--missing). If the column is not "
    "one of numbers, list it in `reading.categories` (--category) or `reading.ignore` (--ignore)."
)
# Lower case. The last ones are how old Windows builds of the feature tools print NaN.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "missing", "?", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#nv", "#null!", "#num!", "#div/0!", "#value!", "--undefined--", "undefined"}
    | {"-nan", "-nan(ind)", "nan(ind)", "-1.#ind", "1.#ind", "1.#qnan", "-1.#qnan", "1.#inf", "-1.#inf"}
)
YES_NO = dict.fromkeys(["yes", "y", "true", "checked", "ja", "oui", "si", "s\u00ed", "sim"], 1.0)
YES_NO |= dict.fromkeys(
    ["no", "n", "false", "unchecked", "nein", "nee", "nei", "nej", "non", "n\u00e3o"], 0.0
)
_WORDS = dict.fromkeys([*MISSING, "none"], "nan") | {"true": "1", "false": "0"}
_SPACED_THOUSANDS = "[+-]?\\d{1,3}([ '\u00a0\u202f\u2019]\\d{3})+([.,]\\d*)?"
_NUMBER_LIKE = (
    "[-+\u2212]?(inf(inity)?|"
    "([0-9]+([ '.,\u00a0\u202f\u2019][0-9]{3})*([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?)"
)


def _number(mark: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    return rf"[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|nan|inf|infinity)".replace(r"\d", "[0-9]")


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.str.lower().isin(MISSING)


def is_mostly_numbers(cells: pd.Series) -> bool:
    """Whether a column is one of numbers, in which any other text is a fault. An empty one is."""
    filled = cells[~is_missing(cells) & (cells.str.lower() != "none")]
    numbers = filled[:: 1 + len(filled) // 2000].str.fullmatch(_NUMBER_LIKE, case=False)
    return filled.empty or bool(numbers.mean() > 0.5)


def parse_numbers(
    cells: pd.Series, locate: Callable[[int], str], *, decimal: Decimal = "auto", point_is_usual: bool = True
) -> np.ndarray:
    """All the cells share one decimal mark. `locate` names the cell at a position, for messages.

    Where no cell settles the mark, `1,234` is refused; so is `1.234`, unless `point_is_usual`.
    """
    codes, spellings = pd.factorize(cells.fillna(""))
    text = pd.Series(spellings, dtype="str").str.strip().str.lower().str.replace("\u2212", "-")
    text = text.mask(text.isin(_WORDS), text[text.isin(_WORDS)].map(_WORDS))
    text = text.mask(text.str.fullmatch(_SPACED_THOUSANDS), text.str.replace(r"[^\d.,+-]", "", regex=True))
    as_point, as_comma = text.str.fullmatch(_number(".", ",")), text.str.fullmatch(_number(",", "."))

    def refuse(faulty: pd.Series, complaint: str) -> None:
        if faulty.any():
            position = int(faulty.to_numpy()[codes].argmax())
            raise FairReFuseError(f"{locate(position)}: {cells.iloc[position][:40]!r} {complaint}")

    refuse(~as_point & ~as_comma, NOT_A_NUMBER)
    if decimal == "auto":
        if as_point.all() and as_comma.all():
            refuse(
                text.str.contains("," if point_is_usual else "[.,]"),
                "may hold a decimal mark or a thousands mark. Set `reading.decimal` to point or comma.",
            )
        decimal = "point" if as_point.sum() >= as_comma.sum() else "comma"
    refuse(
        ~(as_point if decimal == "point" else as_comma),
        f"does not fit the decimal {decimal} of this file. Use one decimal mark throughout.",
    )
    plain = text.str.replace("," if decimal == "point" else ".", "").str.replace(",", ".")
    return plain.astype("float64[pyarrow]").to_numpy(dtype=np.float64, na_value=np.nan)[codes]
