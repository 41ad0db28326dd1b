"""Cells of text into numbers, with either decimal mark, and never a guess between them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError

Decimal = Literal["auto", "point", "comma"]

# Lower case. The last ones are how old Windows builds of the feature tools print NaN.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "missing", "?", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#nv", "#null!", "#num!", "#div/0!", "#value!"}
    | {"-nan", "-nan(ind)", "nan(ind)", "-1.#ind", "1.#ind", "1.#qnan", "-1.#qnan", "1.#inf", "-1.#inf"}
)
_WORDS = dict.fromkeys([*MISSING, "none"], "nan") | {"true": "1", "false": "0"}
_SPACED_THOUSANDS = "[+-]?\\d{1,3}([ '\u00a0\u202f\u2019]\\d{3})+([.,]\\d*)?"


def _number(mark: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    return rf"[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|nan|inf|infinity)".replace(r"\d", "[0-9]")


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

    refuse(~as_point & ~as_comma, "is not a number. Correct or empty the cell, or delete a column of text.")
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
