"""Invented voices and videos, written in the formats that labs hold."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
from matplotlib import cbook
from PIL import Image
from scipy.signal import resample_poly
from studies import ROOT

from fairrefuse.config import Params
from fairrefuse.recordings.extraction import Extraction

RATE = 16_000
SHARED = ROOT.parent / "shared/data/recordings"
CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "opus": "libopus", "mkv": "flac"}
# The smallest models of their kinds.
WHISPER, SENTENCES = "openai/whisper-tiny", "sentence-transformers/all-MiniLM-L6-v2"


def voice(seconds=2.0, hertz=150.0, *, lively=1.0, noise=0.001, seed=0):
    """Harmonics in syllables of 0.3 s, every 0.6 s from 0.3 s on. The pitch swings `lively` semitones."""
    time = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (lively * np.sin(2 * np.pi * 1.3 * time) / 12)) / RATE
    sound = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9))
    syllables = (-8 * np.sin(2 * np.pi * time / 0.6)).clip(0, 1)
    return 0.1 * sound * syllables + np.random.default_rng(seed).normal(0, noise, len(time))


def portrait():
    """A photograph of a face, which comes with matplotlib."""
    with cbook.get_sample_data("grace_hopper.jpg") as file, Image.open(file) as image:
        return np.asarray(image.resize((256, 300)))


def write(path, sound=None, *, rate=RATE, codec=None, pictures=(), times=None, rotation=0, gap_after=None):
    """`sound` is [sample] or [channel, sample] at 16 kHz. Its timestamps jump 2 s at `gap_after`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        if len(pictures):
            height, width, _ = pictures[0].shape
            video = container.add_stream(
                "libx264", width=width, height=height, options={"preset": "ultrafast", "qp": "0"}
            )
            video.time_base = video.codec_context.time_base = Fraction(1, 1000)
            if rotation:
                video.set_display_rotation(rotation)
        if sound is not None:
            channels = np.atleast_2d(resample_poly(sound, rate, RATE, axis=-1)).astype(np.float32)
            layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
            audio = container.add_stream(codec or CODECS.get(path.suffix[1:], "aac"), rate, layout=layout)
            for start in range(0, channels.shape[1], rate // 2):
                packed = channels[:, start : start + rate // 2].T.reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(packed), "flt", layout)
                late = gap_after is not None and start >= gap_after * rate
                frame.sample_rate, frame.pts = rate, start + 2 * rate * late
                container.mux(audio.encode(frame))
            container.mux(audio.encode())
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = round(1000 * (index / 5 if times is None else times[index]))
            frame.time_base = Fraction(1, 1000)
            container.mux(video.encode(frame))
        if len(pictures):
            container.mux(video.encode())
    return path


def write_voices(folder, people=40, *, seconds=1.5, device=None):
    """A `table` folder in which depressed people speak with a flatter pitch.

    `device` takes a person's label, gender and sound, and returns the sound and the options for `write`.
    """
    random, rows = np.random.default_rng(0), []
    for number in range(people):
        label, gender = number % 2, ("female", "male")[number // 2 % 2]
        hertz = random.normal(210 if gender == "female" else 120, 10)
        noise = random.uniform(0.0008, 0.0012)
        sound = voice(
            seconds, hertz, lively=random.uniform(0.2, 1.5) + 2 * (1 - label), noise=noise, seed=number
        )
        sound, options = device(label, gender, sound) if device else (sound, {})
        write(folder / f"voice/p{number:02d}.{options.pop('suffix', 'wav')}", sound, **options)
        rows.append((f"p{number:02d}", label, gender))
    pd.DataFrame(rows, columns=["sample_id", "label", "gender"]).to_csv(folder / "subjects.csv", index=False)
    return folder


def extraction(data, cache=None, *, source="table", **settings):
    """The modality `voice`, whatever its extractor, after it has run."""
    params = Params(data={"source": source, "path": data}, extract={"voice": settings})
    found = Extraction("voice", params, cache)
    found.run()
    return found


def table(recording):
    return pd.DataFrame(recording.values, columns=recording.features, index=recording.times)
