"""Finding the column of labels or scores, and reading it as 0, 1 or missing. A missing label is never 0."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Severity
from fairrefuse.cohort.ids import loose_id
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.codes import Verdict, is_usual_code, judge_values, record_verdicts
from fairrefuse.reading.columns import bookkeeping
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.instruments import instrument_of, is_item
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import MISSING, Decimal, is_missing, is_mostly_numbers, parse_numbers
from fairrefuse.reading.questionnaire import proposed_items
from fairrefuse.reading.value_labels import depressed_code

_LIKELY = re.compile(
    "label|^dep$|depress|diagnos|mdd|outcome|target|phq|bdi|score|total|case|class", re.IGNORECASE
)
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


def find_label_column(table: pd.DataFrame, id_column: str, where: str, settings: ReadingSettings) -> str:
    column = find_column(table.columns, settings.label_column)
    if column and (settings.score_range or not (instrument_of(column) and is_item(column, table.columns))):
        return column
    others = table.columns.difference([id_column, *bookkeeping(table.columns)], sort=False)
    values = {name: table[name][~is_missing(table[name])].nunique() for name in others if not is_gender(name)}
    candidates = [
        name
        for name, number in values.items()
        if (number == 2 or (number and is_mostly_numbers(table[name])))
        and not (_LIKELY.search(name) and is_item(name, table.columns))
    ]
    candidates.sort(
        key=lambda name: (
            is_missing(table[name]).mean() > 0.5,
            not instrument_of(name),
            not _LIKELY.search(name),
            values[name] > 2,
        )
    )
    suggested: dict[str, Any] = {"label_column": next(iter(candidates), None)}
    fault = f"{where} has no column `{settings.label_column}`."
    # A total with a known name is the study's own word on the score.
    if not instrument_of(suggested["label_column"] or "") and (items := proposed_items(table)):
        raise ChoiceNeededError(
            f"{where} has a questionnaire's items, and no `{settings.label_column}` that is its total. Name "
            f"the items to add up in `reading.label_items` (--label-items), and the lowest sum that counts "
            f"as depressed in `reading.cutoff` (--cutoff).",
            **(items | {"cutoff": settings.cutoff or items["cutoff"]}),
        )
    if column:
        fault = (
            f"`{column}` in {where} is one item of a questionnaire, not its total. "
            "To use it all the same, give its `reading.score_range` (--score-range)."
        )
        instrument = instrument_of(suggested["label_column"] or "")
        suggested["cutoff"] = instrument.cutoff if instrument else None
    raise ChoiceNeededError(
        f"{fault} Name the column of labels or scores in `reading.label_column` (--label-column). "
        f"The candidates are: {abridge(candidates or others)}.",
        **suggested,
    )


def read_labels(
    cells: pd.Series,
    ids: pd.Series,
    where: str,
    settings: ReadingSettings,
    account: Account,
    value_labels: Mapping[Any, str],
) -> tuple[pd.Series, Severity | None]:
    """The labels, and the scores if they come from any. `value_labels` are the file's words for the codes."""
    column, cutoff = str(cells.name), settings.cutoff
    cells = _without_codes(cells, settings, account)
    if cutoff is None:
        account.use("column", [column], "the label", "reading.label_column")
        positive = settings.positive_label or _labelled_as_depressed(cells, value_labels, where, account)
        try:
            return parse_labels(cells, where, positive), None
        except FairReFuseError as error:
            raise _with_suggestion(error, cells, settings) from None
    scores = parse_scores(cells, where, settings.score_range, settings.decimal)
    labels = labels_from_scores(scores, cutoff)
    if labels.count() and not labels.any():
        raise FairReFuseError(
            f"No `{column}` in {where} reaches `reading.cutoff`, {cutoff:g}. "
            "Lower it, or set it to null if the column holds labels."
        )
    account.use("column", [column], f"the label: {cutoff:g} or more is depressed", "reading.cutoff")
    return labels, severity_of(scores.set_axis(ids), column, cutoff, settings.score_range)


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)


def _without_codes(cells: pd.Series, settings: ReadingSettings, account: Account) -> pd.Series:
    """A usual code outside the possible scores is missing. Where those are unknown, the other scores tell."""
    column, numbers = str(cells.name), _numbers(cells)
    instrument = instrument_of(column)
    limits: Sequence[float] | None = settings.score_range or ((0, instrument.high) if instrument else None)
    if settings.cutoff is None:
        ordinary = cells[~is_missing(cells) & ~(numbers.abs().ge(7) & numbers.map(is_usual_code))]
        limits = (0, 2) if ordinary.nunique() == 2 and not instrument else (-np.inf, np.inf)
    if limits:
        low, high = limits
        outside = numbers[(numbers < low) | (numbers > high)].unique().tolist()
        # Other values out of range suggest another instrument or scale, which `parse_scores` asks about.
        usual = all(is_usual_code(value) and (value < 0 or value > 1.2 * high) for value in outside)
        coded = [value for value in outside if usual and (settings.cutoff is not None or abs(value) >= 7)]
        verdicts = dict.fromkeys(coded, Verdict.CODE)
    else:
        verdicts = judge_values(numbers.to_numpy(), strict=True)
    record_verdicts(column, verdicts, settings.not_missing, account)
    # An unclear code stops the run. Until then it must not count as a score, or be refused a second time.
    kept, accepted = MissingCodes(settings.not_missing, account), "missing_code" in settings.accept
    codes = [
        code
        for code, verdict in verdicts.items()
        if not kept.lists(column, code) and (verdict == Verdict.CODE or not accepted)
    ]
    return cells.mask(numbers.isin(codes), "")


def _labelled_as_depressed(
    cells: pd.Series, value_labels: Mapping[Any, str], where: str, account: Account
) -> str | None:
    """The code that the file's value labels call depressed. None if it has none for a label of two values."""
    codes = set(_numbers(cells).dropna())
    if len(codes) != 2 or not codes & value_labels.keys():
        return None
    meanings = ", ".join(f"{code:g} = {value_labels.get(code, '?')}" for code in sorted(codes))
    if (code := depressed_code(value_labels, codes)) is None:
        raise ChoiceNeededError(
            f"{where} labels the values of `{cells.name}` as {meanings}. "
            "Name the one that means depressed in `reading.positive_label` (--positive-label).",
            positive_label=None,
        )
    role = f"{code:g} is depressed, by the value labels ({meanings})"
    account.use("column", [str(cells.name)], role, "reading.positive_label")
    return f"{code:g}"


def _with_suggestion(error: FairReFuseError, cells: pd.Series, settings: ReadingSettings) -> FairReFuseError:
    values, instrument = cells[~is_missing(cells)].nunique(), instrument_of(str(cells.name))
    if settings.positive_label is None and values == 2 and not instrument:
        return ChoiceNeededError(
            f"{error} It holds {abridge(sorted(set(cells) - {''}))}.", positive_label=None
        )
    if settings.positive_label is None and (values > 4 or instrument) and is_mostly_numbers(cells):
        usual = f" For the {instrument.name}, {instrument.cutoff} is usual." if instrument else ""
        return ChoiceNeededError(
            f"`{cells.name}` holds scores. Give the lowest that counts as depressed in `reading.cutoff` "
            f"(--cutoff).{usual}",
            cutoff=instrument.cutoff if instrument else None,
        )
    return error
