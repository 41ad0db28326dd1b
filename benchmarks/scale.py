"""Time and peak memory at D-Vlog's size and at ten times it, and consistency for 100,000 people.

    python benchmarks/scale.py [--paper]

The stages run as DVC runs them, for two epochs of the visual modality. `--paper` takes the paper's
encoder in place of the fast preset. It needs about 7 GB of free disk.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from fairrefuse.core.embedded import Embedded
from fairrefuse.core.fold import Fold
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.params.methods import ConsistencySettings

ROOT = Path(__file__).resolve().parents[1]
STAGES = [
    ["ingest"],
    ["train", "visual", "cid"],
    ["embed", "visual"],
    ["consistency", "visual"],
    ["refnet"],
    ["probe"],
    ["report"],
]


def cost(command: list[str], folder: Path) -> tuple[float, float]:
    """CPU seconds and peak resident GB."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def run_study(people: int, encoder: dict[str, int]) -> np.ndarray:
    params = {
        "epochs": 2,
        "modalities": ["visual"],
        "methods": {"cid": ["refnet"]},
        "encoder": encoder,
        "simulated": {"people": people, "median_frames": 473},
        "report": {"tracked": ["fairrefuse"], "baseline": "fairrefuse", "comparisons": []},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "params.yaml").write_text(yaml.safe_dump(params))
        for link, target in {"src": ROOT / "src", "stages": ROOT / "stages", ".venv": sys.prefix}.items():
            (folder / link).symlink_to(target)
        return np.array([cost(["sh", "stages/run", *stage], folder) for stage in STAGES])


def score_many(people: int = 100_000, width: int = 256) -> None:
    """Everyone against the 64% who train, in the paper's embedding width."""
    random, rows = np.random.default_rng(0), np.arange(people)
    embedded = Embedded(
        random.normal(size=people), random.standard_normal((people, width), np.float32), rows < 0
    )
    fold = Fold([], rows, rows, rows, (), np.where(rows % 100 < 64, "train", "test"), rows)
    score_cohort(embedded, None, fold, ConsistencySettings())


def main() -> None:
    encoder = {"width": 256, "heads": 8, "feed_forward": 2048} if "--paper" in sys.argv else {"heads": 1}
    small, large = run_study(961, encoder), run_study(9610, encoder)
    print(
        "| Stage | CPU seconds, 961 people | 9,610 people | Growth | Peak GB, 961 | 9,610 |\n"
        + "|---" * 6
        + "|"
    )
    rows = {stage[0]: (*one, *ten) for stage, one, ten in zip(STAGES, small, large, strict=True)}
    rows["all"] = (small[:, 0].sum(), small[:, 1].max(), large[:, 0].sum(), large[:, 1].max())
    for name, (seconds, peak, more_seconds, more_peak) in rows.items():
        times = f"{seconds:.1f} | {more_seconds:.1f} | {more_seconds / seconds:.1f}"
        print(f"| {name} | {times} | {peak:.2f} | {more_peak:.2f} |", flush=True)
    seconds, peak = cost([sys.executable, __file__, "--consistency"], Path())
    print(f"\nConsistency for 100,000 people: {seconds:.0f} CPU seconds, {peak:.2f} GB at the peak.")


if __name__ == "__main__":
    score_many() if "--consistency" in sys.argv else main()
