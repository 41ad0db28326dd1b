"""Normalise an attribute's values, so that each group has one spelling."""

import re
import unicodedata
from collections.abc import Mapping

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import name_key
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.numbers import MISSING

FEMALE, MALE = "female", "male"
_GENDERS = dict.fromkeys(["f", "female", "woman", "women", "w", "fem"], FEMALE)
_GENDERS |= dict.fromkeys(["m", "male", "man", "men"], MALE)
_UNKNOWN = MISSING | {"unknown", "unk", "not known", "not stated", "not reported", "unspecified"}
_UNKNOWN |= {"undisclosed", "declined", "refused", "prefer not to say", "prefer not to answer"}
# Beside these, `M` is still English. Beside `H` or `mujer`, it is not.
_OTHER_GENDERS = re.compile(
    "[xodtu]|nb|none|.*(other|binary|trans|queer|diverse|fluid|inter|agender|self|male).*"
)
# Published variables whose codes are documented, here NHANES's.
_DOCUMENTED = {
    "riagendr": {"1": MALE, "2": FEMALE},
    "ridreth3": {
        "1": "Mexican American",
        "2": "Other Hispanic",
        "3": "White",
        "4": "Black",
        "6": "Asian",
        "7": "Other",
    },
}
_GENDER_NAMES = (
    "riagendr",
    "sexo",
    "sexe",
    "sesso",
    "geschlecht",
    "geslacht",
    "g\u00e9nero",
    "genero",
    "kj\u00f8nn",
    "k\u00f6n",
)


def is_gender(attribute: str) -> bool:
    return attribute.casefold().endswith(("gender", "sex")) or attribute.casefold() in _GENDER_NAMES


def normalise_groups(
    cells: pd.Series,
    attribute: str,
    female_code: str | None = None,
    names: Mapping[str, str | None] | None = None,
) -> pd.Series:
    """Genders become `female` and `male`; other values keep their commonest spelling. Unknown is missing.

    `names` are the user's own, for some or all of the values.
    """
    text = cells.astype("str").map(_tidy, na_action="ignore").astype("str")
    if female_code is None or not is_gender(attribute):
        names = names or _DOCUMENTED.get(attribute.casefold())
    if names:
        given = {loose_id(_tidy(code)): name or "" for code, name in names.items()}
        text = text.map(lambda cell: given.get(loose_id(cell), cell), na_action="ignore").astype("str")
    keys = text.map(loose_id, na_action="ignore").astype("str")
    keys = keys.mask(keys.isin(_UNKNOWN))
    known = set(keys.dropna())
    if is_gender(attribute) or {_gender(key) for key in known} == {FEMALE, MALE}:
        english = _letters_are_english(known)
        groups = {key: _gender(key) if english or len(key) > 1 else key for key in known - {"none"}}
        groups |= _decode(sorted(key for key in known if key.isdigit()), attribute, female_code)
        if english:
            groups.pop("u", None)
    else:
        spellings = pd.DataFrame({"key": keys, "text": text}).value_counts().sort_index()
        commonest = (
            spellings.sort_values(ascending=False, kind="stable").index.to_frame().drop_duplicates("key")
        )
        groups = dict(zip(commonest["key"], commonest["text"], strict=True))
    return keys.map(groups).astype("str")


def _letters_are_english(values: set[str]) -> bool:
    """M is a woman in Spanish, beside H. Without an English word for women, nothing says that it is not."""
    others = [
        value for value in values if name_key(value) not in _GENDERS and not _OTHER_GENDERS.fullmatch(value)
    ]
    others = [value for value in others if any(map(str.isalpha, value))]
    if any(len(value) == 1 or value in ("hombre", "mujer", "homem", "mulher") for value in others):
        return False
    return not others or FEMALE in map(_gender, values)


def unnamed_codes(groups: pd.Series, attribute: str) -> list[str]:
    """The groups that a reader of the report could not tell: numbers and, among genders, single letters."""
    values = sorted(groups.dropna().unique())
    letters = is_gender(attribute) and not _letters_are_english(set(values))
    return [value for value in values if re.fullmatch(r"-?[0-9]+", value) or (letters and len(value) == 1)]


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
