"""What a whole cohort shows about each modality's values: codes for missing ones, and padding.

Training decides both from the frames as they were saved, before any are averaged. The model stores the
decisions, and new people get exactly those.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

import numpy as np

from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort, Readings, UnreadableSampleError, unreadable_sample
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Cleaning, Params
from fairrefuse.reading.codes import decide_codes
from fairrefuse.reading.frames import Frames, without_padding
from fairrefuse.reading.padding import ZeroRows, is_padded

_NOTHING = Cleaning()
_SURVEYED_CELLS = 10_000_000
# Their readers know their documented codes, and reading them twice would take many minutes.
_LARGE_CORPORA, _SAMPLES_OF_A_CORPUS = ("daic-woz", "e-daic", "lmvd", "dvlog"), 30


def cleaned(cohort: Cohort, params: Params) -> Cohort:
    """The cohort, read without missing codes and padding. Its first `read` fills its `cleaning`."""
    cleaner = _Cleaner(cohort, params)
    return replace(cohort, read=cleaner.read, cleaning=cleaner.decisions)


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


class _Cleaner:
    def __init__(self, cohort: Cohort, params: Params) -> None:
        self._cohort, self._params = cohort, params
        self._account = Account("", cohort.findings)
        self._lock, self._decided = Lock(), params.for_a_model
        self.decisions = dict(params.reading.cleaning)

    def read(self, sample_id: str) -> Readings:
        with self._lock:
            if not self._decided:
                self._decide()
                self._decided = True
        found = dict(self._cohort.read(sample_id))
        for name, recording in found.items():
            try:
                if isinstance(recording, Recording | Frames):
                    with unreadable_sample():
                        found[name] = self._clean(name, recording)
            except UnreadableSampleError as error:
                found[name] = error
        return found

    def _clean(self, name: str, recording: Recording | Frames) -> Recording:
        decided, account = self.decisions.get(name, _NOTHING), self._account.of(name)
        if codes := decided.missing:
            recording = replace(recording, values=_without_codes(recording, codes))
        if decided.padded and recording.times is not None:
            recording = without_padding(recording, account, "reading.accept")
        return recording.slowed_to(self._params.reading.rate) if isinstance(recording, Frames) else recording

    def _decide(self) -> None:
        params, cohort = self._params, self._cohort
        surveys = {
            name: _Survey()
            for name in params.modalities
            if name not in (*cohort.extractions, *self.decisions)
        }
        if not surveys:
            return
        sample_ids = cohort.subjects["sample_id"].tolist()
        if params.data.source in _LARGE_CORPORA:
            sample_ids = sample_ids[:: 1 + len(sample_ids) // _SAMPLES_OF_A_CORPUS]
        recorded = len(cohort.findings)
        for readings in self._read_all(sample_ids):
            for name, recording in readings.items():
                if name in surveys and isinstance(recording, Recording | Frames):
                    surveys[name].add(recording, max(_SURVEYED_CELLS // len(sample_ids), 1))
        # The real reading counts files and cells again.
        cohort.findings[recorded:] = [
            line for line in cohort.findings[recorded:] if line.names or not line.count
        ]
        for name, survey in surveys.items():
            account = self._account.of(name)
            missing = {
                feature: [float(f"{code:.7g}") for code in codes]
                for feature, column in survey.columns().items()
                if (codes := decide_codes(feature, column, params.reading.not_missing, account))
            }
            padded = is_padded(name, survey.zeros, params.reading, account)
            if missing or padded:
                self.decisions[name] = Cleaning(missing=missing, padded=padded)

    def _read_all(self, sample_ids: Sequence[str]) -> Iterable[Readings]:
        read = partial(_read_if_possible, self._cohort)
        if not self._cohort.threaded:
            yield from map(read, sample_ids)
            return
        with ThreadPoolExecutor(2) as pool:
            for start in range(0, len(sample_ids), 4):  # few at a time, as recordings may be large
                yield from pool.map(read, sample_ids[start : start + 4])


def _read_if_possible(cohort: Cohort, sample_id: str) -> Readings:
    with suppress(UnreadableSampleError):
        return cohort.read(sample_id)
    return {}


def _without_codes(recording: Recording | Frames, codes: Mapping[str, Sequence[float]]) -> np.ndarray:
    values = np.array(recording.values, dtype=np.float32)
    any_case = {
        feature.casefold(): own for feature, own in codes.items() if feature not in recording.features
    }
    for index, feature in enumerate(recording.features):
        if own := codes.get(feature) or any_case.get(feature.casefold()):
            values[np.isin(values[:, index], np.float32(own)), index] = np.nan
    return values
