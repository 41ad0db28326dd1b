"""Which of a recording's speakers is the participant."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import name_key
from fairrefuse.base.wording import abridge
from fairrefuse.recordings.turns import INTERVIEWER_NAMES, PARTICIPANT_NAMES, Turn

Speaker = str | list[str] | None  # as `ExtractSettings.speaker`
SPEAKS_MOST = "speaks-most"
_ALIKE = 0.85


class UnknownSpeakerError(FairReFuseError):
    """A sample's turns name only `speakers`, and none of them is the participant."""

    def __init__(self, where: str, names: Sequence[str], speakers: Collection[str]) -> None:
        super().__init__(
            f"{where} has no turn of {' or '.join(map(repr, names))}, "
            f"only of {abridge(sorted(speakers), 6)}. Name the participant in `speaker` (--speaker)."
        )
        self.speakers = speakers


def speakers_of(turns: Iterable[Turn]) -> frozenset[str]:
    """The names that the turns give, as they spell them."""
    return frozenset(turn.speaker for turn in turns if turn.speaker)


def names_in(speaker: Speaker) -> list[str]:
    """The setting `speaker` as a list, which is empty for null."""
    return [speaker] if isinstance(speaker, str) else speaker or []


def split_by_speaker(
    turns: Sequence[Turn], speaker: Speaker, sample_id: str, where: str
) -> tuple[list[Turn], list[Turn]]:
    """The participant's turns, and everyone else's.

    The participant has one of the names in `speaker` or the sample's id, in any case and punctuation.
    Failing that, they speak most, if `speaker` says so.
    """
    names, present = names_in(speaker), speakers_of(turns)
    if not names or not present:
        return list(turns), []
    keys = {name_key(name) for name in [*names, sample_id]} & {name_key(name) for name in present}
    if not keys and SPEAKS_MOST in names:
        keys = _speaks_most(turns)
    if not keys:
        raise UnknownSpeakerError(where, names, present)
    own = [turn for turn in turns if name_key(turn.speaker or "") in keys]
    return own, [turn for turn in turns if name_key(turn.speaker or "") not in keys]


def _speaks_most(turns: Sequence[Turn]) -> set[str]:
    """By time or, without times, by words. Never someone who is named as the interviewer."""
    talk = defaultdict[str, float](float)
    for turn in turns:
        if turn.speaker and not INTERVIEWER_NAMES.fullmatch(key := name_key(turn.speaker)):
            talk[key] += (
                len(turn.text.split()) if turn.start is None or turn.end is None else turn.end - turn.start
            )
    return {max(talk, key=talk.__getitem__)} if talk else set()


def misspellings(others: Iterable[str], speaker: Speaker) -> list[str]:
    """The `others` that are nearly a name of the participant. `Speaker 1` is not nearly `Speaker 2`."""
    own = {name_key(name): _without_number(name) for name in names_in(speaker)}
    numbered = {stem for key, stem in own.items() if stem != key}
    return sorted(
        name
        for name in others
        if _without_number(name) not in numbered
        and not INTERVIEWER_NAMES.fullmatch(name_key(name))
        and get_close_matches(name_key(name), own, cutoff=_ALIKE)
    )


def _without_number(name: str) -> str:
    return name_key(re.sub(r"\d+$|[\W_][a-zA-Z]$", "", name))


def likely_participant(unknown: Sequence[Collection[str]], speaker: Speaker) -> list[str] | None:
    """What to add to `speaker`, given the speakers of each sample that has no known one.

    None if a sample has nobody but its interviewer.
    """
    names: set[str] = set()
    for speakers in unknown:
        candidates = [name for name in speakers if not INTERVIEWER_NAMES.fullmatch(name_key(name))]
        if not candidates:
            return None
        named = [name for name in candidates if PARTICIPANT_NAMES.fullmatch(name_key(name))]
        names.update(named or misspellings(candidates, speaker) or [SPEAKS_MOST])
    return sorted({name_key(name): name for name in sorted(names)}.values())
