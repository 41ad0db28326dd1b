"""What names a sample: an id, a person and a visit, or the row itself."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key
from fairrefuse.cohort.ids import loose_id, match_ids
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.columns import ORDER_COLUMNS, TIME_COLUMNS
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.questionnaire import label_columns
from fairrefuse.reading.times import are_clock_times, are_dates, parse_times

AT = "@"  # as in p01@2 and p01@2024-05-31
_VISIT = re.compile(
    "(visit|wave|session|ses|timepoint|assessment|occasion|round|phase|period|event|followup|week|month|year)"
    "(id|no|nr|num|number|name)?"
)
_BEEP = re.compile("(beep|prompt|ping|trial|obs|observation|measurement)(id|no|nr|num|number)?")


def order_columns(columns: Collection[str]) -> list[str]:
    """The columns whose names say that they count a person's visits or beeps, the visits first."""
    return [name for kind in (_VISIT, _BEEP) for name in columns if kind.fullmatch(name_key(name))]


def find_visit(
    table: pd.DataFrame, person: str, settings: ReadingSettings, *, has_features: bool
) -> str | None:
    """The column that tells one person's samples apart, or None if each person is one sample.

    In a table that also `has_features`, the rows that share a label are one sample's sequence.
    """
    chosen = filter(None, [settings.visit_column, settings.label_time])
    if (given := find_column(table.columns, *chosen)) and (
        settings.visit_column or not table[person].is_unique
    ):
        return given
    if table[person].is_unique:
        return None
    labels = table[label_columns(table.columns, settings)].replace("", None)

    def is_a_sample(*keys: str) -> bool:
        if has_features and not labels.empty:
            return bool(labels.groupby([table[key] for key in keys]).nunique().max(axis=None) <= 1)
        return not table.duplicated(list(keys)).any()

    timed = filter(None, (find_column(table.columns, name) for name in (*TIME_COLUMNS, *ORDER_COLUMNS)))
    dated = [name for name in table if _are_days(table[name])]
    candidates = [
        name for name in dict.fromkeys([*order_columns(table.columns), *timed, *dated]) if name != person
    ]
    if is_a_sample(person):
        return None
    # Until the label is known, any column that fits will do to ask for it.
    fitting = (name for name in candidates if not is_missing(table[name]).any() and is_a_sample(person, name))
    return next(fitting, None)


def _are_days(cells: pd.Series) -> bool:
    return are_dates(cells) and not are_clock_times(cells)


def is_dated(visits: pd.Series) -> bool:
    return _are_days(visits[~is_missing(visits)])


def visit_ids(people: pd.Series, visits: pd.Series, settings: ReadingSettings) -> pd.Series:
    """Sample ids such as `p01@2`. A visit has one spelling, whichever table it comes from."""
    codes, spellings = pd.factorize(visits)
    names = [loose_id(spelling) for spelling in spellings]
    if is_dated(visits):
        with suppress(FairReFuseError):  # then they match as they are written
            seconds = parse_times(pd.Series(spellings, dtype="str"), "", settings.time_format)
            stamps = pd.to_datetime(seconds, unit="s").strftime("%Y-%m-%dT%H:%M:%S").fillna("")
            names = [stamp.removesuffix("T00:00:00") for stamp in stamps]
    ids = people + AT + pd.Series(np.array(names, dtype=object)[codes], people.index, dtype="str")
    return ids.mask(people == "", "")


def row_ids(table: pd.DataFrame) -> pd.Series:
    """Ids for a table that has none. Each holds a digest of its row, so two cohorts share none by chance."""
    digests = pd.util.hash_pandas_object(table, index=False)
    ids = [f"row{number}-{digest % 16**6:06x}" for number, digest in enumerate(digests.tolist(), 1)]
    return pd.Series(ids, index=table.index, dtype="str")


def match_visits(found: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """As `match_ids`, for samples named `person@visit`. A file may call one `P01_v2` or `p01-2024-05-31`."""
    found, samples = list(found), {sample_id.rpartition(AT)[::2]: sample_id for sample_id in known}
    by_key = {(person, _visit_key(visit)): sample_id for (person, visit), sample_id in samples.items()}
    cuts = {
        name: [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer(r"[\W_]", name)]
        for name in found
    }
    people = match_ids(
        {person for own in cuts.values() for person, _ in own}, {person for person, _ in samples}
    )
    matches = {}
    for name, own in cuts.items():
        for person, visit in own:
            spelled = people.get(person, person)
            if sample_id := samples.get((spelled, visit)) or by_key.get((spelled, _visit_key(visit))):
                matches[name] = sample_id
    return matches


def _visit_key(visit: str) -> str:
    return loose_id(re.sub(r"^[a-z]+(?=[0-9])", "", name_key(visit)))
