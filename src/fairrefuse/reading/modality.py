"""One modality's rows under its plan: what a table of many samples and a folder of files share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, matching, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Readings, read_each
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading import features
from fairrefuse.reading.features import Encoding
from fairrefuse.reading.frames import Frames
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.multiple_choice import multiple_choice_columns
from fairrefuse.reading.plan import ModalityPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.table import Columns, Table
from fairrefuse.reading.timeline import Times, find_time, time_cells
from fairrefuse.reading.times import is_pattern

# The decisions about a table's columns. Those about its values come later, from the rows that these give.
STRUCTURE = (
    "id",
    "visit",
    "id_words",
    "long",
    "sequence",
    "time",
    "dated_by",
    "time_format",
    "epoch",
    "features",
)

# Reads one id's rows. `Frames` are a tool's, and are averaged down to `reading.rate` once they are clean.
Entry = Callable[[], Recording | Frames]


@dataclass(frozen=True)
class Modality:
    """A modality that is ready to read.

    Args:
        entries: By id, as the modality's own file spells them.
        by_person: The ids are known to be people's, whichever samples' they resemble.
        slow: An entry opens a file, so threads help.
    """

    entries: Mapping[str, Entry]
    by_person: bool = False
    slow: bool = False


def read_entries(entries: Mapping[str, Mapping[str, Entry]], sample_id: str) -> Readings:
    """One sample's rows in each modality that it has. `entries` are by modality, then by sample id."""
    own = {name: by_id[sample_id] for name, by_id in entries.items() if sample_id in by_id}
    return read_each(own)  # type: ignore[arg-type]  # `cleaned` turns Frames into recordings


def each_once(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """The entries, with one that several samples share kept for the first alone."""
    first = {id(entry): sample_id for sample_id, entry in reversed(list(entries.items()))}
    return {sample_id: entries[sample_id] for sample_id in first.values()}


def remembering(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """The same entries, keeping the last two that were read: a person's windows come one after another."""
    distinct = {id(entry): entry for entry in entries.values()}
    recent = lru_cache(maxsize=2)(lambda key: distinct[key]())
    remembered = {key: partial(recent, key) for key in distinct}
    return {sample_id: remembered[id(entry)] for sample_id, entry in entries.items()}


@dataclass(frozen=True)
class ModalityReader:
    """Applies one modality's plan to its tables, and records in the account what became of each column.

    `layout` holds the decisions that were made in finding the tables.
    """

    name: str
    params: Params
    planner: Planner
    account: Account
    labels_dated: bool = False
    layout: Mapping[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> ReadingSettings:
        return self.params.reading

    @property
    def missing(self) -> MissingCodes:
        return MissingCodes(self.settings.missing, self.account)

    @property
    def dates_single_rows(self) -> bool:
        """Whether it matters when a sample's only row was taken: it may come after the label."""
        return self.labels_dated or bool(self.settings.window)

    def laid_out(self, **decisions: Any) -> Self:
        return replace(self, layout={**self.layout, **decisions})

    def own_columns(self, table: Table, keys: Collection[str]) -> list[str]:
        """The table's columns apart from the `keys`, or those that the user picked for this modality."""
        columns = [name for name in table.columns if name not in keys]
        patterns = self.settings.modality_columns.get(self.name)
        return matching(columns, patterns) if patterns and not self.layout.get("long") else columns

    def quietly(self) -> Self:
        """The same reader, for a trial that the account should not show."""
        return replace(self, account=Account(self.account.source))

    def settle(self, inferred: ModalityPlan) -> ModalityPlan:
        """The inferred plan with the user's corrections."""
        plan = self.planner.settle(self.name, inferred.with_(**self.layout), STRUCTURE, self.account)
        for reason, message in _WARNINGS.items():
            if columns := [name for name, why in plan.unused.items() if why == reason]:
                kind = "ignored_columns" if reason == features.DESCRIBES else "unused_columns"
                self.account.warn(kind, message.format(self.account.source, abridge(columns)))
        return plan

    def time(self, table: Table, plan: ModalityPlan, id_column: str | None = None) -> list[str]:
        """The table's columns of time. New people's file may give them another usual name."""
        if plan.sequence is False:
            return []
        planned = [find_column(table.columns, name) for name in plan.time or ()]
        if planned and all(planned):
            return list(filter(None, planned))
        return find_time(table, self.settings, [id_column, *(plan.features or ())])

    def candidates(self, table: Table, keys: Collection[str]) -> tuple[list[str], dict[str, str]]:
        """The columns that may be features, apart from the `keys`, and the reason for each other one."""
        reasons = features.unused_by_name(table.columns, self.params)
        columns = self.own_columns(table, keys)
        unused = {name: reasons[name] for name in columns if name in reasons}
        return [name for name in columns if name not in unused], unused

    def encoding(self, table: Table, plan: ModalityPlan, keys: Collection[str]) -> Encoding:
        """The table's columns that give the plan's features. The account names the others."""
        columns = self.own_columns(table, keys)
        encoding = Encoding.of(plan.features or (), columns)
        used = set(encoding.columns)
        if others := [name for name in columns if name not in used]:
            reasons = features.unused_by_name(table.columns, self.params) | plan.unused
            for name in others:
                if name in reasons or self.planner.new_people:
                    reason = reasons.get(name, "the model has no such feature")
                    self.account.set_aside("column", [name], reason, features.PARAMETERS.get(reason, ""))
                else:  # only some of a folder's files have it, which ingest refuses by name
                    used.add(name)
        if not used:
            message = f"{table.where} has no feature columns among {abridge(columns or table.columns)}."
            if (
                self.name in self.settings.modality_columns
                or self.planner.new_people
                or not self.account.source
            ):
                raise FairReFuseError(f"{message} Check the columns of the modality {self.name}.")
            raise ChoiceNeededError(
                f"{message} Add some, or list the file in `reading.ignore` (--ignore).",
                ignore=[self.account.source.rstrip("/")],
            )
        return replace(encoding, columns=[name for name in columns if name in used])

    def read(
        self,
        table: Table,
        columns: Sequence[str],
        *,
        keys: Sequence[str] = (),
        time: Sequence[str] = (),
        categories: Collection[str] | None = None,
    ) -> Columns:
        """The `keys` and categories are read as text. The user's missing codes apply to `columns` alone."""
        if categories is None:  # there is no plan yet
            choices = (
                [] if self.settings.decimal == "comma" else multiple_choice_columns(table, list(columns))
            )
            categories = [*named(columns, self.settings.categories), *choices]
        text = {*keys, *categories}
        text |= set(time) if is_pattern(self.settings.time_format) or len(time) > 1 else set()
        typed = table.read(
            list(dict.fromkeys([*keys, *columns, *time])), text, self.settings.decimal, self.missing
        )
        return typed.without_codes(self.missing, set(columns) - set(time)) if self.settings.missing else typed

    def encode(self, typed: Columns, encoding: Encoding, where: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The features' names, and their values as [row, feature]."""
        words, account = set(typed.text.columns) - set(encoding.levels), self.account
        numbers = [name for name in encoding.columns if name not in words and name not in encoding.levels]
        account.use("column", numbers, "features", "reading.ignore")
        account.use("column", [name for name in encoding.columns if name in words], "yes is 1, no is 0")
        account.use("column", list(encoding.levels), "categories", "reading.categories")
        for name in encoding.with_other_values(typed):
            if self.planner.new_people:
                message = f"`{name}` has a new or rare value, which counts as none of the known ones."
                account.warn("unseen_category", message)
            else:
                account.use("column", [name], "rare values count as none of the others")
        return encoding.apply(typed, where)

    def times(self, typed: Columns, time: Sequence[str], plan: ModalityPlan, where: str) -> Times:
        times = Times.read(time_cells(typed, time), (self.settings.time_format, plan.time_format), where)
        self.account.use("column", time, f"time, {times.unit}", "reading.time_column")
        return times


_WARNINGS = {
    features.DESCRIBES: "Not used as features in {}, as they describe the person: {}.",
    features.WITH_UNITS: "These columns of {} mix numbers with text, and are not used: {}. "
    "Remove the units, or list the words in `reading.missing`.",
}
