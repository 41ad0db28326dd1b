"""Recordings that are named for a person and a date, joined on one timeline so that a window can cut them."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.windows import DAY
from fairrefuse.recordings.extraction import Extraction

# Year first, as in 2024-03-14, 20240314_0930 or 2024-03-14T09.30.00Z. Any other order is ambiguous.
_MOMENT = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
    r"(?:(?:[T_ -]| at )?(\d\d)[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?(Z)?)?(?!\d)"
)
_SECONDS_BETWEEN_CLIPS = 1.0


class _Clip(NamedTuple):
    moment: float  # seconds since 1970
    has_clock: bool
    in_utc: bool
    key: str


def entries_for(
    extraction: Extraction, known: Collection[str], *, dated: bool
) -> dict[str, Callable[[], Recording]]:
    """The extraction's recordings by file or, if files are not named for the `known` ids, by dated person.

    In the second case it sets `extraction.owners`. A file of nobody known keeps its own id. Where no ids are
    known, as for new people, files are joined only for a study that is `dated`.
    """
    if match_ids(extraction.inputs, known) or not (known or dated):
        return extraction.entries
    clips: dict[str, list[_Clip]] = {}
    files = {key: found for key in extraction.inputs if (found := _dated(extraction, key))}
    person_of = match_ids({name for _, names in files.values() for name in names}, known)
    for key, (clip, names) in files.items():
        person = next((person_of[name] for name in names if name in person_of), None) if known else names[0]
        if person:
            clips.setdefault(person, []).append(clip)
            extraction.owners[key] = person
    joined = lru_cache(maxsize=2)(lambda person: _joined(extraction, sorted(clips[person])))
    others = {key: entry for key, entry in extraction.entries.items() if key not in extraction.owners}
    return others | {person: partial(joined, person) for person in clips}


def _dated(extraction: Extraction, key: str) -> tuple[_Clip, list[str]] | None:
    """A file's moment, and the parts of its path that may name its person, the likeliest first."""
    path = key
    with suppress(FairReFuseError, ValueError):
        file = PurePath(extraction.inputs[key]().where).relative_to(extraction.place)
        path = file.with_suffix("").as_posix()
    if not (found := _MOMENT.search(path)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    parts = [part.strip("-_. ") for part in f"{path[: found.start()]}/{path[found.end() :]}".split("/")]
    names = [name for name in [*parts, *(word for part in parts for word in re.split("[_ ]", part))] if name]
    return (_Clip(moment.timestamp(), bool(found[4]), bool(found[7]), key), names) if names else None


def _joined(extraction: Extraction, clips: list[_Clip]) -> Recording:
    """A clip without a clock time ends with its day, so that no label of that day can see it too early."""
    readable: Mapping[_Clip, Recording] = {
        clip: extraction.read(clip.key)
        for clip in clips
        if not isinstance(extraction.run()["error"][clip.key], str)
    } or {clips[0]: extraction.read(clips[0].key)}
    moments = []
    for clip, recording in readable.items():
        times = np.zeros(1) if recording.times is None else recording.times
        moments.append(
            clip.moment + times + (0 if clip.has_clock else DAY - _SECONDS_BETWEEN_CLIPS - times[-1])
        )
    # Clips of one moment follow each other: the earlier ones move back, and none crosses into the next day.
    for later in range(len(moments) - 1, 0, -1):
        overlap = moments[later - 1][-1] + _SECONDS_BETWEEN_CLIPS - moments[later][0]
        moments[later - 1] -= max(overlap, 0)
    times, recordings = np.concatenate(moments), list(readable.values())
    offsets = ((-np.inf, 0.0),) if all(clip.in_utc for clip in clips) else ()
    values = np.concatenate([recording.values for recording in recordings])
    return Recording(recordings[0].features, values, times - times[0], times[0], offsets)
