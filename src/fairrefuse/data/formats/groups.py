"""Normalise an attribute's values, so that each group has one spelling."""

import unicodedata

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.formats.delimited import abridge, name_key
from fairrefuse.data.formats.ids import loose_id
from fairrefuse.data.formats.numbers import MISSING

FEMALE, MALE = "female", "male"
_GENDERS = dict.fromkeys(["f", "female", "woman", "women", "w", "fem"], FEMALE)
_GENDERS |= dict.fromkeys(["m", "male", "man", "men"], MALE)
_UNKNOWN = MISSING | {"unknown", "unk", "not known", "not stated", "not reported", "unspecified"}
_UNKNOWN |= {"undisclosed", "declined", "refused", "prefer not to say", "prefer not to answer"}


def is_gender(attribute: str) -> bool:
    return attribute.casefold().endswith(("gender", "sex"))


def normalise_groups(cells: pd.Series, attribute: str, female_code: str | None = None) -> pd.Series:
    """Genders become `female` and `male`; other values keep their commonest spelling. Unknown is missing."""
    text = cells.astype("str").map(_tidy, na_action="ignore").astype("str")
    keys = text.map(loose_id, na_action="ignore").astype("str")
    keys = keys.mask(keys.isin(_UNKNOWN))
    known = set(keys.dropna())
    if is_gender(attribute) or {_gender(key) for key in known} == {FEMALE, MALE}:
        names = {key: _gender(key) for key in known - {"u", "none"}}
        names |= _decode(sorted(key for key in known if key.isdigit()), attribute, female_code)
    else:
        names = {key: spellings.mode().min() for key, spellings in text.groupby(keys)}
    return keys.map(names).astype("str")


def _gender(word: str) -> str:
    return _GENDERS.get(name_key(word), word)


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _decode(codes: list[str], attribute: str, female_code: str | None) -> dict[str, str]:
    if female_code is None:
        return {}
    if len(set(codes) - {female_code}) > 1:
        raise FairReFuseError(
            f"`reading.female_code` is {female_code}, but `{attribute}` has the codes {abridge(codes)}, "
            "so the male one is unclear. Write the genders as words, or correct the key."
        )
    return {code: FEMALE if code == female_code else MALE for code in codes}
