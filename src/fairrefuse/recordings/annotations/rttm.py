"""RTTM, which diarisers write: a line for each turn, with its recording, start, duration and speaker."""

import math

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.recordings.turns import Turn


def read_by_sample(text: str, where: str) -> dict[str, list[Turn]]:
    """Lines of other types than SPEAKER say nothing of turns."""
    found: dict[str, list[Turn]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if (fields := line.split()) and fields[0].upper() == "SPEAKER":
            try:
                start, duration, speaker = float(fields[3]), float(fields[4]), fields[7]
            except (IndexError, ValueError):
                start = duration = math.nan
            if not (math.isfinite(start + duration) and duration >= 0):
                raise FairReFuseError(
                    f"{where}, line {number}, is not RTTM's `SPEAKER file 1 start duration <NA> <NA> name`. "
                    "Correct it."
                )
            found.setdefault(fields[1], []).append(Turn("", start, start + duration, speaker))
    return found


def read_turns(text: str, where: str) -> list[Turn]:
    """The file's own name says whose it is: pyannote may call every recording `waveform`."""
    found = read_by_sample(text, where)
    if len(found) > 1:
        raise FairReFuseError(
            f"{where} holds several recordings ({abridge(found, 3)}). Name that file itself in `segments`."
        )
    return next(iter(found.values()), [])
