"""Ingest against a loop of pandas.read_csv, on invented archives of DAIC-WOZ's real size.

Run `python benchmarks/ingest.py`. It needs Linux, for peak memory, and about 400 MB of temporary disk.
"""

import argparse
import contextlib
import io
import multiprocessing
import re
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.config import Params
from fairrefuse.steps.ingest import ingest

AUDIO_ROWS, VIDEO_ROWS, SECONDS = 100_000, 30_000, 1000
VIDEO_FILES = {"AUs": 20, "gaze": 12, "pose": 6}
FIRST_ID = 500  # past the ids whose transcripts are corrected
STAND_IN = "@id@"


def members(distinct_rows: int) -> dict[str, str]:
    random = np.random.default_rng(0)

    def numbers(rows: int, columns: int, separator: str, *, voicing: bool = False) -> list[str]:
        values = random.normal(size=(min(rows, distinct_rows), columns))
        if voicing:
            values[:, 1] = values[:, 1] > 0
        pattern = separator.join(["%.5g"] * columns)
        lines = [pattern % tuple(row) for row in values]
        return [lines[row % len(lines)] for row in range(rows)]

    files = {"COVAREP.csv": numbers(AUDIO_ROWS, 74, ",", voicing=True)}
    for name, width in VIDEO_FILES.items():
        header = ", ".join(["frame, timestamp, confidence, success", *(f"{name}{n}" for n in range(width))])
        rows = enumerate(numbers(VIDEO_ROWS, width, ", "))
        files[f"CLNF_{name}.txt"] = [header] + [
            f"{n + 1}, {n / 30:.4f}, 0.98, {int(n % 50 > 0)}, {cells}" for n, cells in rows
        ]
    files["TRANSCRIPT.csv"] = ["start_time\tstop_time\tspeaker\tvalue"] + [
        f"{t}\t{t + 3}\tEllie\twhy\n{t + 3.5}\t{t + 9.5}\tParticipant\tbecause" for t in range(0, SECONDS, 10)
    ]
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


def write_corpus(folder: Path, people: int, files: dict[str, str]) -> Path:
    """Everyone has the same content, packed once: a zip file's checksums do not cover its names."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{STAND_IN}_{name}", text)
    folder.mkdir()
    for person in range(FIRST_ID, FIRST_ID + people):
        named = packed.getvalue().replace(f"{STAND_IN}_".encode(), f"/{person}_".encode())
        (folder / f"{person}_P.zip").write_bytes(named)
    number = np.arange(people)
    table = pd.DataFrame(
        {"Participant_ID": FIRST_ID + number, "PHQ8_Score": number % 2 * 12, "Gender": number // 2 % 2}
    )
    table[:-2].to_csv(folder / "train_split_Depression_AVEC2017.csv", index=False)
    table[-2:].to_csv(folder / "dev_split_Depression_AVEC2017.csv", index=False)
    return folder


def with_fairrefuse(corpus: Path, out: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        ingest(Params.model_validate({"data": {"source": "daic-woz", "path": corpus}}), out)


def with_pandas(corpus: Path, out: Path) -> None:
    audios, visuals = [], []
    for path in sorted(corpus.glob("*_P.zip")):
        with zipfile.ZipFile(path) as archive:
            start = f"/{path.name.removesuffix('P.zip')}"
            turns = pd.read_csv(archive.open(f"{start}TRANSCRIPT.csv"), sep="\t").query(
                "speaker == 'Participant'"
            )
            spoken = pd.IntervalIndex.from_arrays(turns["start_time"], turns["stop_time"], closed="left")
            audio = pd.read_csv(archive.open(f"{start}COVAREP.csv"), header=None)
            audio.loc[audio[1] == 0, [0, *range(2, 9)]] = np.nan
            audios.append(means(audio, np.arange(len(audio)) / 100, spoken))
            parts = []
            for name in VIDEO_FILES:
                video = pd.read_csv(archive.open(f"{start}CLNF_{name}.txt"), skipinitialspace=True)
                video = video[video["success"] == 1]
                parts.append(means(video.iloc[:, 4:], video["timestamp"].to_numpy(), spoken))
            visuals.append(pd.concat(parts, axis=1))
    pd.concat(audios).rename(columns=str).to_parquet(out / "audio.parquet")
    pd.concat(visuals).to_parquet(out / "visual.parquet")


def means(frames: pd.DataFrame, times: np.ndarray, spoken: pd.IntervalIndex) -> pd.DataFrame:
    kept = np.searchsorted(spoken.left, times, "right") > np.searchsorted(spoken.right, times, "right")
    return frames[kept].groupby(times[kept] // 1).mean().astype(np.float32)


def timed(run: Callable[[Path, Path], None], corpus: Path, out: Path) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    run(corpus, out)
    return time.perf_counter() - wall, time.process_time() - cpu


def compare_speed(root: Path, people: int, rounds: int) -> None:
    corpus = write_corpus(root / "speed", people, members(AUDIO_ROWS))
    times = np.array(
        [[timed(run, corpus, root) for run in (with_pandas, with_fairrefuse)] for _ in range(rounds)]
    )
    for name in ("audio", "visual"):
        ours = pd.read_parquet(root / f"data/features/{name}.parquet").iloc[:, 2:]
        np.testing.assert_allclose(ours, pd.read_parquet(root / f"{name}.parquet"), atol=1e-6)
    print(f"{people} people, median of {rounds} interleaved rounds; both give the same features")
    for clock, (theirs, ours) in zip(("wall", "CPU"), times.T, strict=True):
        ratios = theirs / ours
        print(
            f"{clock:>4} s a person: pandas {np.median(theirs) / people:.3f}, "
            f"ingest {np.median(ours) / people:.3f}; {np.median(ratios):.2f} times as fast "
            f"({ratios.min():.2f} to {ratios.max():.2f})"
        )


def peak_megabytes(corpus: Path, out: Path) -> float:
    with_fairrefuse(corpus, out)
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def compare_memory(root: Path, cohorts: list[int]) -> None:
    # Repeating rows keep the archives small on disk. They unpack to the full size.
    files = members(distinct_rows=40)
    for people in cohorts:
        corpus = write_corpus(root / f"memory-{people}", people, files)
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            print(f"peak memory with {people} people: {fresh.apply(peak_megabytes, (corpus, root)):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=8, help="for speed; at least 4")
    parser.add_argument("--rounds", type=int, default=3, help="0 skips speed")
    parser.add_argument("--cohorts", type=int, nargs="*", default=[20, 200], help="sizes, for memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.rounds:
            compare_speed(Path(temporary), options.people, options.rounds)
        compare_memory(Path(temporary), options.cohorts)
