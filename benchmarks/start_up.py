"""How soon the command line answers. Run it in a study that is up to date.

python benchmarks/start_up.py
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

BIN = Path(sys.executable).parent


def seconds(*command: object) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times)


if __name__ == "__main__":
    print(f"fairrefuse --help: {seconds(BIN / 'fairrefuse', '--help'):.2f} s")
    print(f"dvc repro with nothing to do: {seconds(BIN / 'dvc', 'repro'):.2f} s")
    print(f"for scale, importing torch: {seconds(sys.executable, '-c', 'import torch'):.2f} s")
    optimiser = "import torch; torch.optim.Adam([torch.ones(1, requires_grad=True)], fused=True)"
    print(f"the same, and making torch.optim.Adam: {seconds(sys.executable, '-c', optimiser):.2f} s")
