"""Symptom questionnaires among the features, recognised by their names."""

import re
from collections.abc import Sequence

import numpy as np

# Names that mean nothing else.
_SCALES = (
    r"(?:phq|dpq|bdi|ces_?d|ham_?[da]|hdrs|hrsd|madrs|epds|hads|qids|dass|stai|ghq|panas|rcads|s?mfq|kessler)"
    r"(?:[sd]|a|ii|r|sr|c|y|tot|total|sum|score|items?|q)?|gad(?:_?[27])(?:tot|total|sum|score)?|scl_?90|who_?5"
)
# These also name measurements, such as the body adiposity index, so the values must be scores.
_ALSO_OTHER_THINGS = (
    r"(?:gad(?!_?65)|bai|gds|pss|pcl|bsi|cdi|mdi|sds|k_?(?:6|10)_(?:tot|total|sum|score))(?:tot|total|sum|score)?"
    r"|difficulty_these_problems|how_difficult"
    r"|depress(?:ion|ed|ive)|anxi(?:ety|ous)|suicid[a-z]*|(?:dep|anx)_(?:tot|total|sum|score)"
)
_OWN_ANSWERS = "several days|more than half the days|not difficult at all"
_HIGHEST_SCORE = 200


def _words(name: str) -> str:
    """`GAD7Total` becomes `gad7_total`."""
    return re.sub(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).casefold()


def _has(pattern: str, name: str) -> bool:
    forms = _words(name), re.sub(r"[\W_]+", "_", name).casefold()
    return any(re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", form) for form in forms)


def names_a_scale(name: str) -> bool:
    """Whether a column or a modality is named for a questionnaire on depression, anxiety or distress."""
    return _has(_SCALES, name)


def is_symptom_scale(name: str, values: np.ndarray) -> bool:
    """Whether a column is such a questionnaire's total or item, or a direct question on those symptoms."""
    if names_a_scale(name):
        return True
    if not _has(_ALSO_OTHER_THINGS, name):
        return False
    known = values[np.isfinite(values)]
    return bool(len(known) and ((known % 1 == 0) & (known >= 0) & (known <= _HIGHEST_SCORE)).mean() >= 0.9)


def with_symptom_answers(features: Sequence[str]) -> list[str]:
    """The categories with the answers of the PHQ and the GAD-7, or of their follow-up question."""
    levels = (feature.partition("=") for feature in features)
    return list(dict.fromkeys(column for column, _, level in levels if re.search(_OWN_ANSWERS, level)))


def family_of(name: str) -> str:
    """The first letters of a name: `phq` for both PHQ-9 and `phq9_3`."""
    return next(iter(re.findall("[a-z]+", name.casefold().replace("-", ""))), "")
