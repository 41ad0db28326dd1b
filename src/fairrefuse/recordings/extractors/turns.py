"""What a clinician reads in an interview's turns: how much the participant says, how soon and how fast."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.decoding import MediaError
from fairrefuse.recordings.media import Media
from fairrefuse.recordings.turns import PARTICIPANT, Turn, intervals, segments_of

READS = "turns"
FEATURES = ("talk_share", "turn_seconds", "answer_delay", "words_a_minute")
# Shorter speech of someone else within the participant's turn is an "mm-hm", which does not end it.
_BACKCHANNEL_SECONDS = 1.0


def extract(media: Media, settings: ExtractSettings) -> Recording:
    """One row. A turn lasts until someone else takes over, and the delay is negative for an interruption."""
    timed = [turn for turn in media.turns if turn.start is not None and np.isfinite(intervals([turn])).all()]
    own = [turn for turn in timed if turn.speaker == PARTICIPANT]
    others = [turn for turn in timed if turn.speaker != PARTICIPANT]
    if not (own_seconds := _seconds(own)):
        raise MediaError("has no timed turn of the participant.")
    media.measures["others_seconds"] = others_seconds = _seconds(others)
    floors = _floors(intervals(own), intervals(others))
    lengths = [end - start for is_own, start, end in floors if is_own]
    delays = [start - asked for (_, _, asked), (is_own, start, _) in pairwise(floors) if is_own]
    words = sum(len(turn.text.split()) for turn in own)
    values = [
        own_seconds / (own_seconds + others_seconds),
        np.mean(lengths),
        np.median(delays) if delays else np.nan,
        60 * words / own_seconds if words else np.nan,
    ]
    return Recording(FEATURES, np.round([values], 4))


def _seconds(turns: Sequence[Turn]) -> float:
    """Overlapping turns count once."""
    return sum(end - start for start, end in segments_of(intervals(turns), intervals([])))


def _floors(own: np.ndarray, others: np.ndarray) -> list[tuple[bool, float, float]]:
    """Each stretch in which one side holds the floor: whether it is the participant's, its start and end."""
    within = (others[:, :1] >= own[:, 0]) & (others[:, 1:] <= own[:, 1])
    backchannel = within.any(axis=1) & (others[:, 1] - others[:, 0] < _BACKCHANNEL_SECONDS)
    spans = sorted([(*span, True) for span in own] + [(*span, False) for span in others[~backchannel]])
    floors = []
    for is_own, run in groupby(spans, key=lambda span: span[2]):
        starts, ends, _ = zip(*run, strict=True)
        floors.append((is_own, min(starts), max(ends)))
    return floors
