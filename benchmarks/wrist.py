"""ActiGraph's raw CSV to epochs, against `pandas.read_csv` merely loading it. The best of three runs.

python benchmarks/wrist.py [--days 7]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.config import ReadingSettings
from fairrefuse.reading.files import on_disk
from fairrefuse.reading.wrist import USUAL_EPOCH, open_export

RATE = 30
HEADER = f"""\
--- Data File Created By ActiGraph GT3X+ ActiLife v6.13.4 date format M/d/yyyy at {RATE} Hz  Filter Normal ---
Serial Number: 0
Start Time 09:00:00
Start Date 3/14/2024
Epoch Period (hh:mm:ss) 00:00:00
Download Time 09:00:00
Download Date 3/21/2024
Current Memory Address: 0
Current Battery Voltage: 4.10     Mode = 12
---
Accelerometer X,Accelerometer Y,Accelerometer Z
"""


def write_days(path: Path, days: int) -> None:
    hour = np.random.default_rng(0).normal([0, -1, 0], 0.2, (3600 * RATE, 3))
    text = pd.DataFrame(hour).to_csv(header=False, index=False, float_format="%.3f")
    with path.open("w") as file:
        file.writelines([HEADER, *[text] * 24 * days])


def cost(reader: str, path: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the megabytes by which reading raised the process's peak."""
    start, cpu = time.perf_counter(), time.process_time()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if reader == "pandas":
        pd.read_csv(path, skiprows=10)
    else:
        open_export(on_disk(path), ReadingSettings()).read(USUAL_EPOCH)
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return time.perf_counter() - start, time.process_time() - cpu, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=7)
    with tempfile.TemporaryDirectory() as folder:
        for days in (1, parser.parse_args().days):
            write_days(path := Path(folder) / "raw.csv", days)
            for reader in ("fairrefuse", "pandas"):
                with ProcessPoolExecutor(
                    1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
                ) as process:
                    seconds, cpu, megabytes = np.min(
                        list(process.map(cost, [reader] * 3, [path] * 3)), axis=0
                    )
                print(f"{days} days, {reader}: {seconds:.2f} s, {cpu:.2f} CPU s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
