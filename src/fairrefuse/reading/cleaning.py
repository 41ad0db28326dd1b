"""What a whole cohort shows about each modality's values: codes for missing ones, and padding.

Training decides both from the frames as they were saved, before any are averaged. The model stores the
decisions, and new people get exactly those.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort, Readings, UnreadableSampleError, unreadable_sample
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.codes import decide_codes
from fairrefuse.reading.frames import Frames, unpadded, without_padding
from fairrefuse.reading.plan import ModalityPlan
from fairrefuse.reading.planner import Planner

PADDING = "zero_padding"
_SURVEYED_CELLS = 10_000_000
# Takes a sample's id. A tool's frames may still be `Frames`, which cleaning averages down.
Read = Callable[[str], Mapping[str, Any]]


def cleaned(
    cohort: Cohort, params: Params, planner: Planner, surveyed: Read | None = None, most: int | None = None
) -> Cohort:
    """The cohort with its finished plan, read without missing codes and padding.

    Args:
        cohort: As its source reads it.
        params: Its `reading` holds the user's options.
        planner: Gives a model's decisions, or takes those that a pass over the values makes here.
        surveyed: Reads only the modalities to look at. By default, the cohort's own `read`.
        most: How many samples to look at. By default, all.
    """
    account = Account("", cohort.findings)
    if planner.survey and not planner.new_people and most != 0:
        sample_ids = cohort.subjects["sample_id"].astype("str").tolist()
        sample_ids = sample_ids[:: 1 + len(sample_ids) // most] if most else sample_ids
        for name, survey in _survey(cohort, surveyed or cohort.read, sample_ids).items():
            own = account.of(name)
            planner.settle(name, _decide(name, survey, params, planner, own), ("missing", "padded"), own)
    plan = planner.plan

    def read(sample_id: str) -> Readings:
        found: dict[str, Any] = dict(cohort.read(sample_id))
        for name, recording in found.items():
            if isinstance(recording, Recording | Frames) and name not in cohort.extractions:
                try:
                    with unreadable_sample():
                        found[name] = _clean(recording, plan.modalities.get(name), params, account.of(name))
                except UnreadableSampleError as error:
                    found[name] = error
        return found

    return replace(cohort, read=read, plan=plan.as_data(), new_people=planner.new_people)


def _clean(
    recording: Recording | Frames, plan: ModalityPlan | None, params: Params, account: Account
) -> Recording:
    if plan and plan.missing:
        recording = replace(recording, values=_without_codes(recording, plan.missing))
    if (params.reading.trim_padding or (plan and plan.padded)) and recording.times is not None:
        recording = without_padding(recording, account)
    return recording.slowed_to(params.reading.rate) if isinstance(recording, Frames) else recording


class ZeroRows(NamedTuple):
    """Where one recording has rows of zeros."""

    frames: int
    leading: int
    trailing: int
    longest_inner: int  # the longest run between other rows
    counted: bool  # its values are whole numbers, among which 0 is ordinary

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        filled = np.flatnonzero(values.any(axis=1))
        if len(filled) in (0, len(values)):
            return cls(len(values), 0, 0, 0, False)
        inner, rows = int(np.diff(filled).max(initial=1)) - 1, unpadded(values)
        whole = bool((np.nan_to_num(values, posinf=0, neginf=0) % 1 == 0).all())
        return cls(len(values), int(rows.start), len(values) - int(rows.stop), inner, whole)


@dataclass
class _Survey:
    """What one modality's recordings hold."""

    rows: dict[tuple[str, ...], list[np.ndarray]] = field(default_factory=dict)  # by their features
    zeros: list[ZeroRows] = field(default_factory=list)

    def add(self, recording: Recording | Frames, most_cells: int) -> None:
        values = np.asarray(recording.values)
        if (
            values.dtype.kind not in "fiub"
            or not values.size
            or values.shape[1:] != (len(recording.features),)
        ):
            return  # validation says what is wrong
        if len(values) > 1:
            self.zeros.append(ZeroRows.of(values))
            values = _thinned(values.astype(np.float32), most_cells)
        self.rows.setdefault(tuple(recording.features), []).append(values)

    def columns(self) -> dict[str, np.ndarray]:
        parts: dict[str, list[np.ndarray]] = {}
        for features, rows in self.rows.items():
            with np.errstate(over="ignore"):
                for feature, column in zip(features, np.concatenate(rows, dtype=np.float32).T, strict=True):
                    parts.setdefault(feature, []).append(column)
        return {feature: own[0] if len(own) == 1 else np.concatenate(own) for feature, own in parts.items()}


def _thinned(values: np.ndarray, most_cells: int) -> np.ndarray:
    """Evenly spaced rows and each column's ends. A value in every row, such as an age, counts once."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    if values.size > most_cells:
        values = values[:: 1 + values.size // most_cells]
        ends = [np.where((values == end).any(axis=0), np.nan, end) for end in (lowest, highest)]
        values = np.vstack([values, *ends])
    values[:, lowest == highest] = np.nan
    values[0, lowest == highest] = lowest[lowest == highest]
    return values


def _survey(cohort: Cohort, read: Read, sample_ids: Sequence[str]) -> dict[str, _Survey]:
    surveys: dict[str, _Survey] = {}
    recorded = len(cohort.findings)
    for readings in _read_all(read, sample_ids, threaded=cohort.threaded):
        for name, recording in readings.items():
            if isinstance(recording, Recording | Frames):
                surveys.setdefault(name, _Survey()).add(recording, 1 + _SURVEYED_CELLS // len(sample_ids))
    # The real reading counts files and cells again.
    cohort.findings[recorded:] = [line for line in cohort.findings[recorded:] if line.names or not line.count]
    return surveys


def _read_all(read: Read, sample_ids: Sequence[str], *, threaded: bool) -> Iterable[Mapping[str, Any]]:
    def if_possible(sample_id: str) -> Mapping[str, Any]:
        with suppress(UnreadableSampleError):
            return read(sample_id)
        return {}

    if not threaded:
        yield from map(if_possible, sample_ids)
        return
    with ThreadPoolExecutor(2) as pool:
        for start in range(0, len(sample_ids), 4):  # few at a time, as recordings may be large
            yield from pool.map(if_possible, sample_ids[start : start + 4])


def _decide(name: str, survey: _Survey, params: Params, planner: Planner, account: Account) -> ModalityPlan:
    missing = {
        feature: [float(f"{code:.7g}") for code in codes]
        for feature, column in survey.columns().items()
        if (codes := decide_codes(feature, column, params.reading.not_missing, account))
    }
    padded = is_padded(name, survey.zeros, params.reading, account) if survey.zeros else None
    return planner.known(name).with_(missing=missing, padded=padded)


def _without_codes(recording: Recording | Frames, codes: Mapping[str, Sequence[float]]) -> np.ndarray:
    values = np.array(recording.values, dtype=np.float32)
    any_case = {
        feature.casefold(): own for feature, own in codes.items() if feature not in recording.features
    }
    for index, feature in enumerate(recording.features):
        if own := codes.get(feature) or any_case.get(feature.casefold()):
            values[np.isin(values[:, index], np.array(own, dtype=np.float32)), index] = np.nan
    return values


def is_padded(modality: str, zeros: Sequence[ZeroRows], settings: ReadingSettings, account: Account) -> bool:
    """Whether to trim the modality's recordings. Zeros that may be either padding or data stop the run."""
    if not zeros or settings.trim_padding:
        return bool(zeros)
    table = pd.DataFrame(zeros)
    ends, has_inner = table[["leading", "trailing"]].max(axis=1), table["longest_inner"] > 0
    only_at_ends = (ends >= 2) & ~has_inner
    if only_at_ends.sum() > has_inner.sum():
        # Steps by the hour are 0 before and after the day, with no padding.
        clear = not table["counted"][only_at_ends].all() or _at_one_end(table[only_at_ends])
    else:
        # Where zeros also lie inside, as for a lost face or a device that is off, padding is far longer.
        longer = (ends > max(1, 3 * table["longest_inner"].quantile(0.9))) & (ends >= table["frames"] / 10)
        if longer.mean() < 0.25 or table["frames"].nunique() > 1 or not _at_one_end(table[longer]):
            return False
        clear = not table["counted"][longer].all()
    message = f"Recordings of {modality} start or end in rows of zeros that look like padding."
    if not clear:
        detail = "If they are, set `reading.trim_padding` (--trim-padding)."
        account.stop(PADDING, message, detail=detail, trim_padding=True)
    elif PADDING in settings.accept:
        account.overridden(PADDING, f"{message} They are kept as measurements.", "reading.accept")
    else:
        account.note(PADDING, f"{message} They are cut off; `--accept {PADDING}` keeps them.")
        return True
    return False


def _at_one_end(table: pd.DataFrame) -> bool:
    return bool(min((table["leading"] >= 2).mean(), (table["trailing"] >= 2).mean()) < 0.25)
