"""The extractors' speed, memory and accuracy. CLIPS is a folder with subjects.csv and voice/.

python benchmarks/extraction.py speed CLIPS
python benchmarks/extraction.py memory CLIPS [RATE]
python benchmarks/extraction.py pitch CLIPS
python benchmarks/extraction.py accuracy CLIPS [EXTRACTOR [MODEL]]
"""

import json
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.extractors import voice
from fairrefuse.recordings.media import Media
from fairrefuse.study.create import init_study
from fairrefuse.study.yaml_file import dump, load

RATE = Media.sample_rate
# A new process, whose peak is that of the extract stage's own path.
PEAK = """
import re, sys
from pathlib import Path
from fairrefuse.recordings.extraction import Extraction
from fairrefuse.config import Params
voice = {"folder": ".", "rate": sys.argv[2]}
params = Params(data={"source": "table", "path": sys.argv[1]}, extract={"voice": voice})
Extraction("voice", params, None).read("long")
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def some_files(clips: Path, most: int = 240) -> list[Path]:
    files = sorted((clips / "voice").iterdir())
    return files[:: max(1, len(files) // most)]


def decoded(file: Path) -> np.ndarray:
    return np.concatenate([samples for _, samples in Media(file).audio()])


def write_long(path: Path, sound: np.ndarray, minutes: int) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for _ in range(minutes // 10):
            file.writeframes((np.resize(sound, 600 * RATE).clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    with threadpool_limits(1):
        work()
    return time.process_time() - start


def speed(clips: Path, scratch: Path) -> None:
    """Ours decodes its files. openSMILE is given the samples, and computes only the frames."""
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.LowLevelDescriptors)
    files, settings = some_files(clips), ExtractSettings(rate=10)
    long = write_long(scratch / "long.wav", np.concatenate([decoded(file) for file in files]), 10)
    for title, own in ((f"{len(files)} clips", files), ("one WAV of ten minutes", [long])):
        sounds = [decoded(file) for file in own]
        minutes = sum(map(len, sounds)) / RATE / 60
        ours = cpu_seconds(lambda own=own: [voice.extract(Media(file), settings) for file in own])
        theirs = cpu_seconds(lambda sounds=sounds: [smile.process_signal(sound, RATE) for sound in sounds])
        print(
            f"{title}: {ours / minutes:.2f} CPU s a minute, against {theirs / minutes:.2f} for eGeMAPS: "
            f"{theirs / ours:.1f} times as fast"
        )


def memory(clips: Path, scratch: Path, rate: str = "1") -> None:
    """The default rate is the one that `init` writes for recordings of either length."""
    sound, peaks = np.concatenate([decoded(file) for file in some_files(clips)]), []
    for minutes in (10, 120):
        write_long(scratch / "long.wav", sound, minutes)
        peaks.append(int(subprocess.check_output([sys.executable, "-c", PEAK, scratch, rate])) / 1024)
    print(f"ten minutes: {peaks[0]:.0f} MB; two hours: {peaks[1]:.0f} MB; ratio {peaks[1] / peaks[0]:.2f}")


def pitch(clips: Path, scratch: Path) -> None:
    import parselmouth

    tables = []
    for file in some_files(clips):
        ours = voice.extract(Media(file), ExtractSettings(rate=100))
        sound = parselmouth.Sound(decoded(file).astype(float), RATE)
        praat = sound.to_pitch_ac(0.01, voice.PITCH_FLOOR_HZ, pitch_ceiling=voice.PITCH_CEILING_HZ)
        hertz = np.array([praat.get_value_at_time(at) for at in ours.times])
        named = dict(zip(ours.features, ours.values.T, strict=True))
        own = np.where(named["voiced"] >= 0.5, named["pitch"], np.nan)
        tables.append(
            pd.DataFrame({"ours": own, "praat": 12 * np.log2(hertz / 27.5), "sample_id": file.stem})
        )
    frames = pd.concat(tables).merge(pd.read_csv(clips / "subjects.csv", dtype=str))
    for gender, own in frames.groupby("gender"):
        errors = (own["ours"] - own["praat"]).abs().dropna()
        agrees = own["ours"].isna() == own["praat"].isna()
        print(
            f"{gender}: voicing agrees in {agrees.mean():.1%} of frames; "
            f"pitch is within a semitone in {(errors < 1).mean():.1%}, median error {errors.median():.2f}"
        )


def accuracy(clips: Path, scratch: Path, extractor: str = "voice", model: str | None = None) -> None:
    """The default study, with this extractor."""
    init_study(scratch / "study", "table", clips)
    params = load(scratch / "study/params.yaml")
    params["extract"]["voice"] |= {"extractor": extractor, "model": model}
    (scratch / "study/params.yaml").write_text(dump(params))
    subprocess.run([Path(sys.executable).with_name("dvc"), "repro", "-q"], cwd=scratch / "study", check=True)
    for method, metrics in json.loads((scratch / "study/metrics/performance.json").read_text()).items():
        print(f"{extractor}, {method}: AUC {metrics['auc']:.3f}")


if __name__ == "__main__":
    benchmark = {"speed": speed, "memory": memory, "pitch": pitch, "accuracy": accuracy}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        benchmark(Path(sys.argv[2]), Path(folder), *sys.argv[3:])
