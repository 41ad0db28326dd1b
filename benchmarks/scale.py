"""A whole simulated study of 10,000 people and of 100,000: time by stage, and peak memory.

    python benchmarks/scale.py

Both train for three epochs on recordings of about 16 frames. That makes the work that grows with the
square of the cohort a larger share than in a real study. It needs about 5 GB of free disk.
"""

import tempfile
from pathlib import Path

from timed_study import print_stages, time_study

SIZES = (10_000, 100_000)
SETTINGS = {"epochs": 3, "simulated.median_frames": 16, "consistency.search": "approximate"}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        costs = {
            f"{size:,} people": time_study(
                Path(folder, str(size)), [], {**SETTINGS, "simulated.people": size}
            )
            for size in SIZES
        }
    print_stages(costs)
