"""One sample's many files: finding whose each is, and joining them in time."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import loose_id, natural_order
from fairrefuse.cohort.recording import Recording
from fairrefuse.reading.frames import Frames, at_times, distinct_rows
from fairrefuse.reading.modality import Entry

_GAP = re.compile(r"[\W_]+")


def _start(name: str, words: int) -> str:
    gaps = list(_GAP.finditer(name))
    return name[: gaps[words - 1].start()] if len(gaps) >= words else name


def infer_id_words(names: Collection[str], known: Collection[str]) -> int | None:
    """How many words of names such as `p01_day2` are the id. None if most names are ids as they are."""
    ids = set(map(loose_id, known))
    unknown = [name for name in names if loose_id(name) not in ids]
    lengths = Counter(
        max((words for words in range(1, 6) if loose_id(_start(name, words)) in ids), default=0)
        for name in unknown
    )
    del lengths[0]
    return lengths.most_common(1)[0][0] if 2 * lengths.total() >= len(names) > 0 else None


def by_owner(files: Mapping[str, Path], id_words: int | None) -> dict[str, list[str]]:
    """The names of the files under each id. A name such as `p01/day2` is in its owner's own folder."""
    owners: dict[str, list[str]] = {}
    for name in sorted(files, key=natural_order):
        owner = name.partition("/")[0] if "/" in name or not id_words else _start(name, id_words)
        owners.setdefault(owner, []).append(name)
    return owners


def joined(parts: Sequence[Entry], where: str, account: Account) -> Recording | Frames:
    """The parts' rows on one timeline. Parts without dates whose times start again follow each other."""
    read = [part() for part in parts]
    read = [part for part in read if len(part.values)] or read[:1]
    first = read[0]
    if len(read) == 1:
        return first
    if any(part.times is None for part in read):
        raise FairReFuseError(
            f"{where} has several files, and no times to join them by. Add a column `time`."
        )
    if differing := {name for part in read for name in set(part.features) ^ set(first.features)}:
        raise FairReFuseError(f"{where}: only some of its files have {abridge(sorted(differing))}.")
    blocks = [part.values[:, [part.features.index(name) for name in first.features]] for part in read]
    times = [np.asarray(part.times) for part in read]
    origins = [getattr(part, "origin", None) for part in read]
    dated = [origin for origin in origins if origin is not None]
    if len(dated) == len(read):
        times = [own + (origin - min(dated)) for own, origin in zip(times, dated, strict=True)]
    elif any(later[0] <= earlier[0] for earlier, later in pairwise(times)):
        step = float(np.median(np.concatenate([*map(np.diff, times), [] if len(times[0]) > 1 else [1.0]])))
        for index in range(1, len(times)):
            times[index] = times[index] - times[index][0] + times[index - 1][-1] + step
        account.use(
            "sample", 1, "its files have no dates, so they follow each other in the order of their names"
        )
    account.use("sample", 1, "its files are joined in time")
    values, seconds = np.concatenate(blocks), np.concatenate(times).round(6)
    kept = distinct_rows(seconds, values, account)
    frames = at_times(where, first.features, values[kept], seconds[kept])
    if isinstance(first, Frames):
        return frames
    offsets = {change for part in read for change in _offset_changes(part)}
    origin = min(dated) if len(dated) == len(read) else None
    return replace(frames.as_recording(), origin=origin, utc_offsets=tuple(sorted(offsets)))


def _offset_changes(part: Recording | Frames) -> list[tuple[float, float]]:
    """A part's first offset holds only from its first row."""
    if isinstance(part, Frames) or part.origin is None or part.times is None:
        return []
    return [(max(since, part.origin + part.times[0]), offset) for since, offset in part.utc_offsets]
