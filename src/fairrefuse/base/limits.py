"""The largest inputs that are read. Each is at least twice what the real corpora need."""

from fairrefuse.base.errors import FairReFuseError

FILE_BYTES = 2 * 2**30
FRAMES = 2_000_000
COLUMNS = 10_000
CELLS = 250_000_000
# Feature text packs about 3 to 1. A small file may pack far better, and does no harm.
EXPANSION = 100
EXPANSION_FREE_BYTES = 256 * 2**20


class LimitError(FairReFuseError):
    """Input past a stated limit. It stops the run: leaving the person out would bias the cohort."""


def check_size(size: int, name: str) -> None:
    if size > FILE_BYTES:
        raise LimitError(
            f"{name} holds {size:,} bytes, over the limit of {FILE_BYTES:,} a file. "
            "Split it into one file per sample, or keep fewer frames or columns."
        )


def check_expansion(packed: int, unpacked: int, name: str) -> None:
    if unpacked > max(EXPANSION_FREE_BYTES, EXPANSION * packed):
        raise LimitError(
            f"{name} expands from {packed:,} to {unpacked:,} bytes, over the limit of {EXPANSION} times. "
            "Download it again or, if you trust it, unpack it yourself."
        )


def check_table(rows: int, columns: int, name: str) -> None:
    if columns > COLUMNS:
        raise LimitError(
            f"{name} has {columns:,} columns, over the limit of {COLUMNS:,}. "
            "Keep fewer features, and check that frames are rows."
        )
    if rows * columns > CELLS:
        raise LimitError(
            f"{name} has {rows * columns:,} cells, over the limit of {CELLS:,} a file. "
            "Split it into one file per sample, or keep fewer frames or columns."
        )


def check_recording(frames: int, columns: int, name: str) -> None:
    if frames > FRAMES:
        raise LimitError(
            f"{name} has {frames:,} frames, over the limit of {FRAMES:,} a recording. Lower its frame rate."
        )
    check_table(frames, columns, name)
