"""A cohort whose samples each see only the time before their label."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Cohort, Readings, UnreadableSampleError
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.windows import DAY, Window, cut, with_usual_level
from fairrefuse.config import ReadingSettings
from fairrefuse.config.types import seconds_in
from fairrefuse.reading.moments import counts_days, read_moments
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.samples import person_ids

# A window is missing with under this share of the data that the modality's usual window has.
LEAST_OF_USUAL = 0.25
_WINDOWS_SURVEYED = 100
_MOST_STEPS = 100_000


def over_time(cohort: Cohort, settings: ReadingSettings, planner: Planner) -> Cohort:
    """The cohort with its labels' times and, with `reading.window`, each dated recording cut to a window.

    A source gives the times in its subjects' `label_time`, and each sample all of its person's frames.
    """
    if "label_time" not in cohort.subjects:
        if (settings.window or settings.usual_level) and "label" in cohort.subjects:
            raise ChoiceNeededError(
                "A window, or a person's usual level, needs each label's date. Name its column in "
                "`reading.label_time` (--label-time).",
                label_time=None,
            )
        return cohort
    if settings.gap and not settings.window:
        raise ChoiceNeededError("`reading.gap` needs a `reading.window` (--window).", window="14d")
    account = Account.resumed(cohort.findings, "")
    cells = cohort.subjects["label_time"].rename(settings.label_time or "label_time")
    moments, order = read_moments(cells, _formats(settings, planner), settings.time_zone)
    if not planner.new_people:
        if order:
            planner.settle_subjects(planner.plan.subjects.model_copy(update={"date_order": order}), account)
        if settings.window and planner.survey:
            _settle_coverage(cohort, _windows(cohort.subjects, moments, settings), settings, planner)
    plan = planner.plan
    return replace(_at_moments(cohort, moments, settings, plan), plan=plan.as_data())


def at_chosen_times(
    cohort: Cohort, settings: ReadingSettings, plan: ReadPlan, at: Sequence[str], every: str | None
) -> Cohort:
    """New people, with a sample for each of the times `at`, or else for each step of `every`.

    The steps start when a person's first window is complete, and go on while they have data.
    """
    firsts = cohort.subjects.assign(person_id=person_ids(cohort.subjects)).drop_duplicates("person_id")
    if at:
        cells = pd.Series(list(dict.fromkeys(at)), name=settings.label_time or "--at")
        chosen, _ = read_moments(cells, [settings.time_format, plan.subjects.date_order], settings.time_zone)
    parts = []
    for sample_id, person in zip(firsts["sample_id"], firsts["person_id"], strict=True):
        own = chosen if at else _steps(cohort, sample_id, settings, plan, every)
        parts.append(own.assign(first=sample_id, person_id=person))
    moments = pd.concat(parts, ignore_index=True).drop_duplicates(["person_id", "local"], ignore_index=True)
    if moments.empty:
        raise FairReFuseError("Nobody has dated rows, which a model that was trained on windows needs.")
    stamps = _as_datetimes(moments["local"]).astype("str").str.removesuffix(" 00:00:00")
    subjects = pd.DataFrame(
        {"sample_id": moments["person_id"] + "@" + stamps, "person_id": moments["person_id"]}
    )
    first = dict(zip(subjects["sample_id"], moments["first"], strict=True))
    whole = replace(cohort, subjects=subjects, read=lambda sample_id: cohort.read(first[sample_id]))
    return _at_moments(whole, moments, settings, plan)


def _steps(
    cohort: Cohort, sample_id: str, settings: ReadingSettings, plan: ReadPlan, every: str | None
) -> pd.DataFrame:
    length, gap = seconds_in(settings.window or "0d"), seconds_in(settings.gap or "0d")
    step = seconds_in(every) if every else length
    edges = []
    for recording in _dated_recordings(cohort, sample_id, plan).values():
        offset = recording.utc_offsets[0][1] if recording.utc_offsets else 0
        edges += list(np.asarray(recording.times)[[0, -1]] + (recording.origin or 0) + offset)
    by_day, ends = not (length % DAY or step % DAY or gap % DAY), np.empty(0)
    if edges:
        first, last = min(edges), max(edges)
        first, last = (first // DAY * DAY, last // DAY * DAY + DAY) if by_day else (first, last)
        if (last - first) / step > _MOST_STEPS:
            raise FairReFuseError(
                f"That is over {_MOST_STEPS:,} scores for one person. Give a longer --every."
            )
        ends = np.arange(min(first + length, last), last + step / 1e6, step)
    return pd.DataFrame({"local": ends + gap - DAY * by_day, "utc_offset": np.nan, "is_date": by_day})


def _formats(settings: ReadingSettings, planner: Planner) -> list[str | None]:
    """The labels' dates are probably written as the other tables' are."""
    others = [modality.time_format for modality in planner.plan.modalities.values()]
    return [settings.time_format, planner.column("date_order"), *others]


def _windows(subjects: pd.DataFrame, moments: pd.DataFrame, settings: ReadingSettings) -> dict[str, Window]:
    """By the id of each sample that has a time. A date stands for the end of its day."""
    length, gap = seconds_in(settings.window or "0d"), seconds_in(settings.gap or "0d")
    ends = moments["local"] + DAY * moments["is_date"] - gap
    columns = zip(subjects["sample_id"], ends, moments["is_date"], moments["utc_offset"], strict=True)
    return {
        sample_id: Window(end - length, end, is_date, None if np.isnan(offset) else offset)
        for sample_id, end, is_date, offset in columns
        if not np.isnan(end)
    }


def _dated(name: str, reading: object, plan: ReadPlan) -> Recording | None:
    """The reading, if its frames have dates. Days of the study count from 1970, as the labels' do."""
    if not isinstance(reading, Recording) or reading.times is None or not len(reading.times):
        return None
    if reading.origin is not None:
        return reading
    if name in plan.modalities and counts_days(plan.modalities[name].time):
        return replace(reading, times=np.asarray(reading.times) * DAY, origin=0.0)
    return None


def _dated_recordings(cohort: Cohort, sample_id: str, plan: ReadPlan) -> dict[str, Recording]:
    with suppress(UnreadableSampleError):  # the real reading says why
        found = {name: _dated(name, reading, plan) for name, reading in cohort.read(sample_id).items()}
        return {name: recording for name, recording in found.items() if recording}
    return {}


def _settle_coverage(
    cohort: Cohort, windows: Mapping[str, Window], settings: ReadingSettings, planner: Planner
) -> None:
    """A weekly diary fills few of a window's days, and a watch nearly all, so each has its own minimum."""
    coverages: dict[str, list[float]] = {}
    plan, recorded = planner.plan, len(cohort.findings)
    for sample_id in sorted(windows)[:: 1 + len(windows) // _WINDOWS_SURVEYED]:
        window = windows[sample_id]
        for name, recording in _dated_recordings(cohort, sample_id, plan).items():
            if coverage := window.coverage(recording, window.rows(recording, settings.time_zone)):
                coverages.setdefault(name, []).append(coverage)
    # The real reading counts files and cells again.
    cohort.findings[recorded:] = [line for line in cohort.findings[recorded:] if line.names or not line.count]
    for name, own in coverages.items():
        inferred = planner.known(name).with_(least_coverage=round(LEAST_OF_USUAL * float(np.median(own)), 3))
        planner.settle(name, inferred, ["least_coverage"], Account(name, cohort.findings))


def _at_moments(cohort: Cohort, moments: pd.DataFrame, settings: ReadingSettings, plan: ReadPlan) -> Cohort:
    subjects = cohort.subjects.assign(label_time=_as_datetimes(moments["local"]))
    windows = _windows(subjects, moments, settings)
    if settings.window:
        for edge in ("start", "end"):
            seconds = {sample_id: getattr(window, edge) for sample_id, window in windows.items()}
            subjects[f"window_{edge}"] = _as_datetimes(subjects["sample_id"].map(seconds))
    elif not settings.usual_level:
        return replace(cohort, subjects=subjects)
    return replace(cohort, subjects=subjects, read=_WindowReader(cohort, windows, settings, plan).read)


def _as_datetimes(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime((seconds.astype(float) * 1000).round(), unit="ms").astype("datetime64[us]")


class _WindowReader:
    """Cuts each window from its person's rows when it is read, so that overlap takes no memory."""

    def __init__(
        self, cohort: Cohort, windows: Mapping[str, Window], settings: ReadingSettings, plan: ReadPlan
    ) -> None:
        self._cohort, self._windows, self._settings, self._plan = cohort, windows, settings, plan
        self._account = Account("", cohort.findings)
        self._lacking_zone: set[str] = set()
        ids, people = cohort.subjects["sample_id"], person_ids(cohort.subjects)
        self._person_of = dict(zip(ids, people, strict=True))
        self._samples_of = ids[ids.isin(windows)].groupby(people).agg(list).to_dict()

    def read(self, sample_id: str) -> Readings:
        if sample_id not in self._windows:
            raise UnreadableSampleError("It has no date, so it has no window.")
        found = dict(self._cohort.read(sample_id))
        for name, reading in list(found.items()):
            if self._settings.window and (dated := _dated(name, reading, self._plan)):
                if window := self._cut(name, dated, self._windows[sample_id]):
                    found[name] = window
                else:
                    del found[name]
            elif self._comes_later(name, reading, self._windows[sample_id]):
                del found[name]
                message = f"Some {name} rows are dated after a sample's window, so that sample lacks {name}."
                self._account.warn("later_rows", message, [sample_id])
            elif self._settings.usual_level and isinstance(reading, Recording):
                found[name] = with_usual_level(reading, self._earlier_rows(name, reading, sample_id))
        return found

    def _comes_later(self, name: str, reading: object, window: Window) -> bool:
        """Whether a modality of one row has a date, which lies after the window."""
        if not isinstance(reading, Recording) or reading.times is not None or reading.origin is None:
            return False
        self._require_zone(name, reading, window)
        return window.ends_before(reading, self._settings.time_zone)

    def _cut(self, name: str, recording: Recording, window: Window) -> Recording | None:
        self._require_zone(name, recording, window)
        rows = window.rows(recording, self._settings.time_zone)
        least = self._plan.modalities[name].least_coverage if name in self._plan.modalities else None
        coverage = window.coverage(recording, rows)
        if not coverage or coverage < (least or 0):
            return None
        inside = cut(recording, rows)
        return (
            with_usual_level(inside, recording.values[: rows.start]) if self._settings.usual_level else inside
        )

    def _earlier_rows(self, name: str, own: Recording, sample_id: str) -> np.ndarray:
        """The rows of the person's earlier samples, in a modality that has no dates of its own."""
        rows = [np.empty((0, len(own.features)))]
        for other in self._samples_of[self._person_of[sample_id]]:
            if self._windows[other].end < self._windows[sample_id].end:
                with suppress(UnreadableSampleError):
                    earlier = self._cohort.read(other).get(name)
                    if self._comes_later(name, earlier, self._windows[sample_id]):
                        continue
                    if isinstance(earlier, Recording) and set(own.features) <= set(earlier.features):
                        rows.append(earlier.values[:, list(map(earlier.features.index, own.features))])
        return np.concatenate(rows)

    def _require_zone(self, name: str, recording: Recording, window: Window) -> None:
        if self._settings.time_zone or name in self._lacking_zone:
            return
        rows_in_utc = bool(recording.utc_offsets) and not any(offset for _, offset in recording.utc_offsets)
        if (rows_in_utc and window.utc_offset is None) or (
            window.utc_offset == 0 and not recording.utc_offsets
        ):
            self._lacking_zone.add(name)
            self._account.stop(
                "time_zone",
                f"Of {name} and the labels, one is timed in UTC and the other names no zone, so a label "
                "might see the hours after it.",
                detail="Give the study's `reading.time_zone` (--time-zone), such as Europe/Berlin, or UTC.",
                time_zone=None,
            )
