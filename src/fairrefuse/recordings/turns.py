"""Turns of speech, and the arithmetic of their times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairrefuse.base.names import name_key

PARTICIPANT = "participant"
# The usual names of each side, as `name_key` spells them.
INTERVIEWER_NAMES = re.compile(
    r"(interviewer|clinician|doctor|therapist|psychiatrist|psychologist|researcher|experimenter|examiner"
    r"|investigator|ellie|inv)\d*"
)
PARTICIPANT_NAMES = re.compile(r"participant|patient|client|subject|interviewee|respondent|par")
_NUMBERED_NAMES = re.compile(r"(speaker|spk)(\d+|[a-z])")


@dataclass(frozen=True)
class Turn:
    """One stretch of speech. Times are in seconds, and None where the transcript has none."""

    text: str = ""
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


def with_labels_as_speakers(turns: list[Turn]) -> list[Turn]:
    """Where one tier or column holds names such as `interviewer`, those are speakers and not words."""
    labels = {name_key(turn.text) for turn in turns} - {""}
    usual = (INTERVIEWER_NAMES, PARTICIPANT_NAMES, _NUMBERED_NAMES)
    names = [label for label in labels if any(pattern.fullmatch(label) for pattern in usual)]
    if len({turn.speaker for turn in turns}) > 1 or 2 * len(names) < max(len(labels), 1):
        return turns
    return [replace(turn, text="", speaker=turn.text) for turn in turns]


def segments_of(kept: np.ndarray, dropped: np.ndarray) -> list[tuple[float, float]]:
    """The times in a `kept` interval and in no `dropped` one, as intervals in order and apart."""
    edges = np.unique(np.concatenate([kept.ravel(), dropped.ravel()]))
    middles = np.minimum((edges[:-1] + edges[1:]) / 2, edges[:-1] + 1)  # the last may be infinite

    def covered(intervals: np.ndarray) -> np.ndarray:
        started, stopped = (np.searchsorted(np.sort(side), middles) for side in intervals.T)
        return started > stopped

    changes = np.flatnonzero(np.diff(covered(kept) & ~covered(dropped), prepend=False, append=False))
    return [(start, end) for start, end in edges[changes].reshape(-1, 2).tolist()] if len(edges) else []


def intervals(turns: Sequence[Turn]) -> np.ndarray:
    """[turn, 2]: the start and end of each turn that has times."""
    return np.reshape([(turn.start, turn.end) for turn in turns if turn.start is not None], (-1, 2))
