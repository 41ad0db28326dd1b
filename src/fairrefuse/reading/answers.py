"""A questionnaire's answers, as numbers or as the usual texts, into the points that they score."""

import re

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.numbers import YES_NO, is_missing
from fairrefuse.reading.value_labels import means_missing

# Each scale's answers from 0 points up, as patterns of how they start.
PHQ_ANSWERS = (
    "not at all|ning.n d.a|para nada|.berhaupt nicht|jamais",
    "several days|varios d.as|an einzelnen tagen|plusieurs jours",
    "(more than|over) half|m.s de la mitad|an mehr als der h.lfte|plus de la moiti",
    "(nearly|almost) every ?day|casi todos|beinahe jeden tag|presque tous",
)
_SCALES = (
    PHQ_ANSWERS,
    (
        "rarely or none",
        "some or a little",
        "occasionally or a moderate",
        "(most or )?all of the time",
    ),  # CES-D
    (
        "did not apply",
        "applied to me to some",
        "applied to me to a considerable",
        "applied to me very",
    ),  # DASS
    (
        "none of the time",
        "a little of the time",
        "some of the time",
        "most of the time",
        "all of the time",
    ),  # K6
)
# As in `2 - Often`, `(2) Often`, `Often (2)` and the BDI's `2a`.
_NUMBERED = re.compile(r"^\W?(\d+)[ab]?(?:\W+(?=[^\W\d])|\W*$)|[(\[=]\s*(\d+)\W*$")


def scale_of(answers: pd.DataFrame) -> tuple[str, ...] | None:
    """The scale whose texts these are, or None if they are numbers or other texts."""
    words = [text for text in _given(answers) if _number(text) is None and not means_missing(text)]
    fitting = (scale for scale in _SCALES if all(_points(text, scale) is not None for text in words))
    return next(fitting, None) if words else None


def as_points(answers: pd.DataFrame, where: str) -> pd.DataFrame:
    """Each cell's points. It is NaN if it is empty, or says that the answer was refused or unknown."""
    scale, points = scale_of(answers), {}
    for text in _given(answers):
        if means_missing(text):
            continue
        numbered = _NUMBERED.search(text)
        readings = (
            _number(text),
            _points(text, scale or ()),
            YES_NO.get(text.casefold()),
            float(numbered[1] or numbered[2]) if numbered else None,
        )
        points[text] = next((value for value in readings if value is not None), None)
    if unknown := [text for text, value in points.items() if value is None]:
        # Among known texts, the stray one is the fault.
        text = next(
            (text for text in unknown if all(_points(text, own) is None for own in _SCALES)), unknown[0]
        )
        raise FairReFuseError(
            f"{locate(answers == text, where)}: {text[:40]!r} is not an answer whose points are known. "
            f"Export the answers as numbers, or list it in `reading.missing` (--missing) if it means no "
            f"answer."
        )
    return answers.apply(lambda cells: cells.map(points)).astype(float)


def locate(faulty: pd.DataFrame, where: str) -> str:
    """The place of the first cell that is true, in a table that is indexed by line."""
    line = faulty.any(axis=1).idxmax()
    return f"{where}, line {line}, column `{faulty.columns[faulty.loc[[line]].any().argmax()]}`"


def _given(answers: pd.DataFrame) -> list[str]:
    texts = pd.Series(pd.unique(answers.to_numpy().ravel()), dtype="str")
    return texts[~is_missing(texts)].tolist()


def _number(text: str) -> float | None:
    try:
        return round(float(text.replace(",", ".")), 6)  # SAS's transport files store 0 as 5e-79
    except ValueError:
        return None


def _points(text: str, scale: tuple[str, ...]) -> float | None:
    words = " ".join(re.sub(r"^[\W\d]+", "", text).casefold().replace("_", " ").split())
    return next((float(points) for points, start in enumerate(scale) if re.match(start, words)), None)
