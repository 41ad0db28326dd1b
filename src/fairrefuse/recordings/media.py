"""What an extractor is given: one sample's sound, pictures or words, with only the participant's part."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairrefuse.recordings.decoding import SAMPLE_RATE, Facts, MediaError, Stretch, decode_audio, decode_video
from fairrefuse.recordings.levels import SILENCE_DB, LevelCounts, hop_levels
from fairrefuse.recordings.turns import Turn

Segments = Sequence[tuple[float, float]]
LEVELLED_DB = -20.0
SEGMENTS_PAST_END = "ends before its last segment, so the segments' times may be wrong"
SEVERAL_FACES = "shows several faces, and the largest was used"
_WHOLE = [(0.0, 1e9)]


class Media:
    """One sample's recording or transcript. Nothing outside the participant's segments comes out of it.

    Args:
        path: The recording. None for a transcript.
        channel: The channel to take, from 1. None averages them.
        segments: Start and end times in seconds, in order and apart. None is the whole recording.
        turns: The participant's words, if there is a transcript.
        track: The sound track to take, from 1. None takes the first.
        stretch: The sample's start and end, if it is a part of the file. The segments lie within it.

    Attributes:
        measures: An extractor may add figures here, such as `face_share`. They are compared between groups.

    Example:
        `for start, samples in Media(Path("p01.wav")).audio(seconds=30): ...`
    """

    sample_rate = SAMPLE_RATE

    def __init__(
        self,
        path: Path | None,
        channel: int | None = None,
        segments: Segments | None = None,
        turns: Sequence[Turn] = (),
        *,
        track: int | None = None,
        stretch: Stretch = None,
    ) -> None:
        self.turns = turns
        self.measures: dict[str, float] = {}
        self._path, self._channel, self._track, self._stretch = path, channel, track, stretch
        self._segments = np.reshape(_WHOLE if segments is None else segments, (-1, 2)).clip(max=_WHOLE[0][1])
        self._facts = Facts()

    def audio(self, seconds: float = 30.0) -> Iterator[tuple[float, np.ndarray]]:
        """Pieces of mono float32 sound at 16 kHz, each with its start time.

        A piece lasts `seconds`, unless a segment or the recording ends first.
        """
        self._facts, counts = Facts(), LevelCounts()
        decoded = decode_audio(self._recording(), self._channel, self._track, self._stretch, self._facts)
        for position, samples in _regrouped(self._in_segments(decoded), round(seconds * SAMPLE_RATE)):
            counts.add(hop_levels(samples))
            yield position / SAMPLE_RATE, samples
        self._require_content(counts.above(), "sound")
        if not counts.above(SILENCE_DB):
            raise MediaError("is silent. Check the recording, and `channel`.")
        noise, threshold, speech = counts.levels()
        self.measures |= {
            "speech_share": counts.above(threshold) / counts.above(),
            "clipped_share": self._facts.clipped / self._facts.samples,
            "speech_db": speech,
            "noise_db": noise,
        }

    def levelled_audio(self, seconds: float = 30.0) -> Iterator[tuple[float, np.ndarray]]:
        """Like `audio`, with one gain that brings the recording's speech to -20 dB. It decodes twice."""
        for _ in self.audio():
            pass
        gain = np.float32(10 ** ((LEVELLED_DB - self.measures["speech_db"]) / 20))
        yield from ((start, samples * gain) for start, samples in self.audio(seconds))

    def pictures(self, rate: float) -> Iterator[tuple[float, np.ndarray]]:
        """Upright RGB pictures [row, column, colour] with their times, at most `rate` a second."""
        self._facts, shown = Facts(), 0
        for time, picture in decode_video(
            self._recording(), rate, self._in_a_segment, self._stretch, self._facts
        ):
            shown += 1
            yield time, picture
        self._require_content(shown, "picture")

    def note(self, remark: str) -> None:
        """Warn the user. `remark` continues "A recording ...", and must name nobody."""
        self._facts.notes.add(remark)

    def quality(self) -> dict[str, Any]:
        """What was measured while the extractor read the recording."""
        facts = self._facts
        found: dict[str, Any] = {}
        start, end = np.clip(self._stretch or _WHOLE[0], 0, facts.seconds)
        if end > start:
            used = np.diff(self._segments.clip(0, facts.seconds)).sum()
            found = {"seconds": end - start, "used_share": used / (end - start)}
        found = {name: round(float(value), 6) for name, value in (found | self.measures).items()}
        found |= {name: getattr(facts, name) for name in ("sample_rate", "channels", "resolution", "codec")}
        known = {name: value for name, value in found.items() if value is not None}
        return known | {"notes": sorted(facts.notes)}

    def _recording(self) -> Path:
        if self._path is None:
            raise MediaError("is a transcript, where a recording is needed.")
        return self._path

    def _require_content(self, amount: int, what: str) -> None:
        if not self._facts.seconds:
            raise MediaError(f"holds no {what}. Copy or export it again.")
        if not amount:
            whole = self._segments[-1, 1] == _WHOLE[0][1]
            raise MediaError(
                "is too short."
                if whole
                else f"has no {what} within its segments. Give their times in seconds."
            )
        if self._facts.seconds + 1 < self._segments[-1, 1] < _WHOLE[0][1]:
            self.note(SEGMENTS_PAST_END)

    def _in_a_segment(self, time: float) -> bool:
        return bool(np.searchsorted(self._segments.ravel(), time, "right") % 2)

    def _in_segments(self, pieces: Iterable[tuple[int, np.ndarray]]) -> Iterator[tuple[int, np.ndarray]]:
        edges = np.round(self._segments * SAMPLE_RATE).astype(np.int64)
        for position, samples in pieces:
            overlapping = edges[(edges[:, 1] > position) & (edges[:, 0] < position + len(samples))]
            for start, end in (overlapping - position).clip(0).tolist():
                yield position + start, samples[start:end]


def _regrouped(pieces: Iterable[tuple[int, np.ndarray]], length: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each unbroken stretch in pieces of `length`, whatever the sizes of the file's packets."""
    start, held = 0, np.empty(0, dtype=np.float32)
    for position, samples in pieces:
        if position != start + len(held):
            if len(held):
                yield start, held
            start, held = position, held[:0]
        held = np.concatenate([held, samples])
        while len(held) >= length:
            yield start, held[:length]
            start, held = start + length, held[length:]
    if len(held):
        yield start, held
