"""Audio and video from any container that FFmpeg reads, streamed and timed by the file's own timestamps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from fairrefuse.base.errors import FairReFuseError

SAMPLE_RATE = 16_000
LONGEST_HOURS = 24
# Playlists are left out: they would make FFmpeg open other files, or the network.
_CONTAINERS = "aac,aiff,amr,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav"
# Containers round timestamps, so only a longer jump is a gap in the sound.
_LEAST_GAP_SECONDS = 0.1
_LEAST_JUDGED = 4000  # samples, for whether channels cancel
# Clips that were joined end to end each start their timestamps again.
_RESTART_SECONDS = 0.5
_CLIPPED = 0.999
_LONGEST_SIDE = 1280
_CUT_SHORT = "ends before its header says, so it may be cut short"
_CANCELLING = "has channels that cancel, being in opposite phase, so only the loudest was used"
# A recorder that streams its file states a size of 0, or of about this or more.
_UNKNOWN_SIZE = 0x7FFF_0000
# Decoders need some packets to settle after a seek.
_LEAD_SECONDS = 2.0
Stretch = tuple[float, float] | None
SEVERAL_TRACKS = "has several sound tracks, and only the first was used"


class MediaError(FairReFuseError):
    """One file cannot be used, and only its sample loses the modality.

    The message continues a sentence that starts with the file's name.

    Example:
        `raise MediaError("shows no face.")`
    """


@dataclass
class Facts:
    """What decoding learns about a file. `seconds` is where its last decoded frame ends."""

    codec: str | None = None
    sample_rate: int | None = None
    channels: int | None = None
    resolution: str | None = None
    seconds: float = 0.0
    samples: int = 0
    clipped: int = 0
    notes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Contents:
    """Whether a file has sound and moving pictures, and its stated duration."""

    audio: bool
    video: bool
    seconds: float | None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import av  # late, so that a study of tables does not wait for it

    if not path.stat().st_size:
        raise MediaError("is empty. Copy it again.")
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path.resolve()}", options=options, metadata_errors="replace") as container:
            if (container.duration or 0) / av.time_base > 3600 * LONGEST_HOURS:
                raise MediaError(f"lasts over the limit of {LONGEST_HOURS} hours. Split it.")
            yield container
    # PyAV meets some damage, such as a stream that appears midway, with Python's own errors.
    except (av.FFmpegError, ArithmeticError, LookupError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise MediaError(f"cannot be decoded ({reason}). Copy or export it again.") from None


def _moving_pictures(container: Any) -> list[Any]:
    """Cover art is a video stream too."""
    return [
        stream
        for stream in container.streams.video
        if not stream.disposition & stream.disposition.attached_pic
    ]


def probe(path: Path) -> Contents:
    """What the file's header says that it holds."""
    with _opened(path) as container:
        seconds = container.duration and container.duration / 1e6
        return Contents(bool(container.streams.audio), bool(_moving_pictures(container)), seconds)


def lasts_longer(path: Path, seconds: float) -> bool:
    """Without decoding. What a browser records has no duration in its header, so its packets are timed."""
    with _opened(path) as container:
        if container.duration:
            return container.duration / 1e6 > seconds
        origin = (container.start_time or 0) / 1e6
        return any(
            packet.pts and packet.pts * packet.time_base - origin > seconds for packet in container.demux()
        )


def _lacks_its_end(path: Path) -> bool:
    """FFmpeg takes the duration of a WAV or AIFF file from what is there, so the stated size is read here."""
    with path.open("rb") as file:
        kind, size = file.read(4), file.read(4)
    stated = int.from_bytes(size, "little" if kind == b"RIFF" else "big")
    return kind in (b"RIFF", b"FORM") and path.stat().st_size < 0.98 * stated and stated < _UNKNOWN_SIZE


def _frames(
    container: Any, stream: Any, facts: Facts, stretch: Stretch
) -> Iterator[tuple[float | None, Any]]:
    """Each frame with its time, if it has one, in or near `stretch`. A damaged packet costs only itself."""
    import av

    if stream.codec_context is None:
        raise MediaError("has a codec that FFmpeg does not know. Export it as WAV or MP4.")
    facts.codec = stream.codec_context.codec.canonical_name
    origin = (container.start_time or 0) / av.time_base
    start, end = stretch or (0.0, np.inf)
    if start > _LEAD_SECONDS:
        with suppress(av.FFmpegError):  # a file that cannot seek is read from its start
            container.seek(round((origin + start - _LEAD_SECONDS) * av.time_base))
    for packet in container.demux(stream):
        if facts.seconds > end + _LEAD_SECONDS:
            return
        try:
            frames = packet.decode()
        except av.FFmpegError:
            facts.notes.add("has damaged parts, which were skipped")
            continue
        for frame in frames:
            time = frame.time
            yield None if time is None else time - origin, frame
    stated = float(stream.duration * stream.time_base) if stream.duration else 0.0
    if facts.seconds < 0.9 * stated - 0.5:
        facts.notes.add(_CUT_SHORT)


def decode_audio(
    path: Path, channel: int | None, track: int | None, stretch: Stretch, facts: Facts
) -> Iterator[tuple[int, np.ndarray]]:
    """Mono float32 pieces at `SAMPLE_RATE`, each with the position of its first sample.

    `channel` and `track` count from 1. None averages the channels, and takes the first track.
    """
    import av

    with _opened(path) as container:
        if not container.streams.audio:
            raise MediaError("has no sound track.")
        if (track or 1) > len(container.streams.audio):
            raise MediaError(f"has no sound track {track}. Correct `track`, or export the file again.")
        if _lacks_its_end(path):
            facts.notes.add(_CUT_SHORT)
        if len(container.streams.audio) > 1 and not track:
            facts.notes.add(SEVERAL_TRACKS)
        end = 0
        frames = _frames(container, container.streams.audio[(track or 1) - 1], facts, stretch)
        for (start, *_), run in groupby(_in_runs(frames, facts), key=lambda keyed: keyed[0]):
            end = max(end, round(start * SAMPLE_RATE))
            resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, threads=1)
            for mono in chain(_mixed((frame for _, frame in run), channel, facts), [None]):
                for frame in resampler.resample(mono):
                    yield end, frame.to_ndarray()[0]
                    end += frame.samples


def _in_runs(frames: Iterator[tuple[float | None, Any]], facts: Facts) -> Iterator[tuple[tuple, Any]]:
    """Frames share a key, which starts with a time, until there is a gap or the format changes."""
    key: tuple = ()
    for time, frame in frames:
        form = (frame.sample_rate, frame.format.name, frame.layout.name)
        gap = time is not None and time > facts.seconds + _LEAST_GAP_SECONDS
        if gap or key[1:] != form:
            facts.seconds = max(facts.seconds, time or 0.0)
            key = (facts.seconds, *form)
        facts.seconds += frame.samples / form[0]
        frame.pts = None
        yield key, frame


def _mixed(frames: Iterator[Any], channel: int | None, facts: Facts) -> Iterator[Any]:
    """One run as mono frames of a few seconds. Converting each small frame costs more than decoding it."""
    import av

    queue, to_float = av.AudioFifo(), av.AudioResampler("fltp", threads=1)
    for frame in chain(frames, [None]):
        if frame is not None:
            queue.write(frame)
        if queue.samples >= (1 if frame is None else 2**17):
            gathered: Any = queue.read()
            gathered.pts = None
            facts.sample_rate, facts.channels = gathered.sample_rate, gathered.layout.nb_channels
            for converted in to_float.resample(gathered):
                samples = converted.to_ndarray().T
                mono = av.AudioFrame.from_ndarray(_one_channel(samples, channel, facts), "flt", "mono")
                mono.sample_rate = gathered.sample_rate
                yield mono


def _one_channel(samples: np.ndarray, channel: int | None, facts: Facts) -> np.ndarray:
    if channel is not None:
        if channel > samples.shape[1]:
            raise MediaError(f"has no channel {channel}. Correct `channel`, or export the file again.")
        samples = samples[:, channel - 1 : channel]
    if not np.isfinite(samples).all():
        raise MediaError("holds samples that are not numbers. Export it again.")
    facts.samples += samples.size
    facts.clipped += int(np.count_nonzero(np.abs(samples) >= _CLIPPED))
    mixed = reduce(np.add, samples.T) / np.float32(samples.shape[1])
    if samples.shape[1] > 1:
        powers = np.array([own.var() for own in samples.T])
        # Unrelated channels would keep four times this much.
        if _CANCELLING in facts.notes or (
            len(mixed) >= _LEAST_JUDGED and mixed.var() < powers.sum() / len(powers) ** 2 / 4
        ):
            facts.notes.add(_CANCELLING)
            mixed = np.ascontiguousarray(samples[:, powers.argmax()])
    return mixed[np.newaxis]


def decode_video(
    path: Path, rate: float, wanted: Callable[[float], bool], stretch: Stretch, facts: Facts
) -> Iterator[tuple[float, np.ndarray]]:
    """The first `wanted` frame in each 1 / `rate` seconds, with its time."""
    with _opened(path) as container:
        if not (streams := _moving_pictures(container)):
            raise MediaError("has no picture.")
        stream, last_step = streams[0], -1
        period = 1 / float(stream.guessed_rate or 25)
        time = offset = 0.0
        for stamp, frame in _frames(container, stream, facts, stretch):
            if stamp is not None and stamp + offset < time - _RESTART_SECONDS:
                offset = facts.seconds - stamp
            time = facts.seconds if stamp is None else max(stamp + offset, 0.0)
            facts.seconds = max(facts.seconds, time + period)
            facts.resolution = f"{frame.width}x{frame.height}"
            if (step := int(time * rate + 1e-6)) > last_step and wanted(time):
                last_step = step
                yield time, _upright(frame, float(stream.sample_aspect_ratio or 1))


def _upright(frame: Any, pixel_aspect: float) -> np.ndarray:
    """[row, column, colour] with square pixels. Phones store the sensor's picture, and how to show it."""
    width, height = frame.width * pixel_aspect, frame.height
    scale = min(1.0, _LONGEST_SIDE / max(width, height))
    picture = frame.to_ndarray(format="rgb24", width=round(width * scale), height=round(height * scale))
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.ascontiguousarray(picture)
    # It takes the stored (x, y) to the shown one, and may mirror as well as turn.
    to_shown = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
    if abs(to_shown[0, 0]) < abs(to_shown[0, 1]):
        picture, to_shown = picture.swapaxes(0, 1), to_shown[::-1]
    across, down = (-1 if sign < 0 else 1 for sign in to_shown.diagonal())
    return np.ascontiguousarray(picture[::down, ::across])
