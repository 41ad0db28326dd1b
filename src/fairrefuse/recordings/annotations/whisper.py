"""The JSON of Whisper and WhisperX, which is in seconds, and of whisper.cpp, which is in milliseconds."""

import json
from typing import Any

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.recordings.turns import Turn


def read_turns(text: str, where: str) -> list[Turn]:
    try:
        content = json.loads(text)
        segments = (
            content if isinstance(content, list) else content.get("transcription", content.get("segments"))
        )
        return [_turn(segment) for segment in segments]
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise FairReFuseError(
            f"{where} is not JSON as Whisper, WhisperX or whisper.cpp write it, with a start and an end for "
            "each segment. Export it again, or move it away."
        ) from None


def _turn(segment: dict[str, Any]) -> Turn:
    if "offsets" in segment:
        start, end = segment["offsets"]["from"] / 1000, segment["offsets"]["to"] / 1000
    else:
        start, end = float(segment["start"]), float(segment["end"])
    speaker = segment.get("speaker")
    return Turn(segment.get("text", "").strip(), start, end, None if speaker is None else str(speaker))
