"""Which of a folder's tables describe the people, and which columns of them could be features."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.checks.scales import names_a_scale
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.config import Params
from fairrefuse.reading.attributes import is_demographic
from fairrefuse.reading.columns import ORDER_COLUMNS, TIME_COLUMNS, is_remarks
from fairrefuse.reading.features import unused_by_name
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.instruments import instrument_of, is_item
from fairrefuse.reading.keys import order_columns
from fairrefuse.reading.layout import PEOPLE_TABLES, Layout
from fairrefuse.reading.numbers import YES_NO, is_missing, is_mostly_numbers
from fairrefuse.reading.questionnaire import label_columns
from fairrefuse.reading.table_file import FORMATS, table_suffix
from fairrefuse.reading.times import are_dates

EXAMPLE_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_OF_PEOPLE = re.compile("demo|participant|subject|patient|people|background|info", re.IGNORECASE)
_OF_LABELS = re.compile(r"label|depress|diagnos|mdd|phq|dpq|bdi|cesd|(^|[\W_])dep($|[\W_])", re.IGNORECASE)


def find_people_tables(layout: Layout, params: Params, *, labelled: bool, new_people: bool) -> list[Path]:
    """The table that lists the samples, then those that say more of them.

    They have usual names, or the user names one. Otherwise they are found by the label and the attribute.
    """
    settings, chosen = params.reading, params.reading.subjects_file
    own = [name for name in params.modalities if name not in settings.modality_columns]
    people = layout.usual_people_tables(own if layout.folder == layout.root else ())
    if first := chosen and layout.find(chosen):
        people = [first, *(path for path in people if path != first)]
    elif chosen and labelled and not new_people:
        raise _no_people_table(layout, chosen)
    if not labelled:
        return people
    others = [path for path in layout.tables() if path not in people]
    if others and not any(label_columns(layout.columns(path), settings) for path in people):
        holding = [path for path in others if label_columns(layout.columns(path), settings)]
        if len(holding) > 1 and not people:
            holding = [
                path
                for path in holding
                if _likelihood(layout, path) == max(_likelihood(layout, other) for other in holding)
            ]
        if len(holding) > 1:
            raise _no_people_table(layout, None, holding)
        people = [*holding, *people] if holding or people else others[:1] if len(others) == 1 else []
    if not people:
        raise _no_people_table(layout, None)
    return people + _tables_of_groups(layout, people, params.data.attribute)


def _tables_of_groups(layout: Layout, people: Sequence[Path], attribute: str) -> list[Path]:
    """The table that has the attribute, if `people` do not."""

    def has_attribute(path: Path) -> bool:
        columns = layout.columns(path)
        return bool(
            find_column(columns, attribute) or (attribute == "gender" and any(map(is_gender, columns)))
        )

    others = [path for path in layout.tables() if path not in people]
    if not others or any(map(has_attribute, people)):
        return []
    others.sort(key=lambda path: not describes_people(layout, path))
    found = next(filter(has_attribute, others), None)
    # Without one, the tables of people still offer their columns as the attribute.
    return [found] if found else [path for path in others if describes_people(layout, path)]


def describes_people(layout: Layout, path: Path) -> bool:
    """Whether a table is named for people, or holds little but who they are."""
    return bool(_OF_PEOPLE.search(layout.shown(path))) or all(map(is_demographic, layout.columns(path)[1:]))


def _likelihood(layout: Layout, path: Path) -> tuple[bool, ...]:
    columns = layout.columns(path)
    return (
        any(instrument_of(name) or _OF_LABELS.search(name) for name in columns),
        any(map(is_gender, columns)),
        bool(_OF_LABELS.search(path.name)),
        any(usual[:-1] in path.name.lower() for usual in PEOPLE_TABLES),
    )


def _no_people_table(layout: Layout, chosen: str | None, holding: Sequence[Path] = ()) -> FairReFuseError:
    for entry in layout.files:
        wanted = entry.name == chosen if chosen else entry.name.partition(".")[0].lower() in PEOPLE_TABLES
        if wanted and entry.is_file() and not table_suffix(entry.name) and entry.suffix != ".json":
            return FairReFuseError(f"{entry} is in a format that cannot be read. Save it as {FORMATS}.")
    tables = sorted(holding or layout.tables(), key=lambda path: _likelihood(layout, path), reverse=True)
    start = (
        "Several tables have the label." if holding else f"{layout.root} has no {chosen or 'subjects.csv'}."
    )
    if not tables:
        return FairReFuseError(f"{start} Add it, with sample_id, label and gender, as {FORMATS}.")
    names = list(map(layout.shown, tables))
    return ChoiceNeededError(
        f"{start} Name the table of labels in `reading.subjects_file` (--subjects-file). "
        f"The candidates are: {abridge(names)}.",
        subjects_file=names[0],
    )


def is_free_text(cells: pd.Series, least_words: int = 3) -> bool:
    """Whether a column holds people's own words: mostly different, and several words long."""
    filled = cells[~is_missing(cells)]
    return (
        len(filled) > 0
        and not are_dates(filled)
        and filled.nunique() > len(filled) / 2
        and _words(filled) >= least_words
    )


def _words(cells: pd.Series) -> float:
    return float(cells.str.count(r"[^\W\d_]{2,}").mean())


def propose_modalities(
    table: pd.DataFrame, keys: Sequence[str], where: str, params: Params
) -> FairReFuseError:
    """The error for a table of people with no other modality. It offers the table's own columns."""
    columns = list(table.columns)
    barred = {
        *keys,
        *unused_by_name(columns, params),
        *label_columns(columns, params.reading),
        *order_columns(columns),
    }
    barred |= {find_column(columns, name) or "" for name in (*TIME_COLUMNS, *ORDER_COLUMNS)}
    free = [
        name
        for name in columns
        if name not in barred
        and not is_demographic(name)
        and not is_gender(name)
        and not instrument_of(name)
        and not names_a_scale(name)
        and not (_OF_LABELS.search(name) and is_item(name, columns))
        and not is_missing(table[name]).all()
    ]
    measured = [
        name
        for name in free
        if is_mostly_numbers(table[name]) or set(table[name].str.lower()) - {""} <= YES_NO.keys()
    ]
    texts = [name for name in free if is_free_text(table[name]) and not _is_staff_note(name)]
    proposed = {"features": _as_patterns(measured, columns)} if measured else {}
    if texts:
        proposed["text"] = [
            max(texts, key=lambda name: (bool(re.search("dep|mood", name.lower())), _words(table[name])))
        ]
    if not proposed:
        return FairReFuseError(
            f"{where} has no column that could be a feature, and no other table is a modality. "
            "Add a table such as labs.csv, or a folder with a file for each sample."
        )
    model = {"text_model": params.reading.text_model or EXAMPLE_TEXT_MODEL} if texts else {}
    return ChoiceNeededError(
        f"Say which columns of {where} are features, in `reading.modality_columns` "
        "(--modality NAME=COLUMNS). "
        f"The candidates are: {abridge([*measured, *texts], 20)}."
        + (" Free text needs a sentence model, which is downloaded (--text-model)." if texts else ""),
        modality_columns=proposed,
        **model,
    )


def _is_staff_note(column: str) -> bool:
    return is_remarks(column) and "text" not in column.casefold()


def _as_patterns(chosen: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The names, with `mfcc*` for four or more where that picks no other column."""
    patterns = []
    for name in chosen:
        stem = re.match(r"[^\W\d_]*", name)[0]  # type: ignore[index]
        alike = [column for column in columns if column.casefold().startswith(stem.casefold())]
        patterns.append(
            f"{stem}*" if stem and len(alike) >= 4 and set(alike) <= set(chosen) else name.replace(",", "?")
        )
    return list(dict.fromkeys(patterns))
