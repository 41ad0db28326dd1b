"""An epoch of D-Vlog's shape: the stock model against ours, on all cores or on a GPU if there is one.

    python benchmarks/epoch_speed.py

Our epochs include their validation pass and the baseline's do not. Each figure is the faster of two
epochs, in a process of its own.
"""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
import stock
import torch
from dvlog_shape import TRAINING, in_new_process, make_fit

from fairrefuse.cohort.scaling import Scaler
from fairrefuse.networks.training.device import chosen_device, has_bfloat16
from fairrefuse.networks.training.fitting import open_trainer

OURS = ("float32, dropout everywhere", "float32", "bfloat16")
MODALITIES = ("audio", "visual")
DEVICE = chosen_device()


def fastest(work: Callable[[], object], repeats: int = 2) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if DEVICE.type == "cuda":
            torch.cuda.synchronize(DEVICE)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def measure(setting: str, modality: str) -> float:
    fit = make_fit("float32" if setting == "stock" else setting, modality, seed=0)
    if setting == "stock":
        sequences = [recording.values for _, recording in fit.streams[modality]()][:TRAINING]
        frames = stock.pad(sequences, Scaler.fit(sequences[0]))
        return fastest(stock.StockTrainer(frames, fit, TRAINING).run_epoch)
    with open_trainer(fit, threads=torch.get_num_threads()) as trainer:
        return fastest(trainer.run_epoch)


def main() -> None:
    where = torch.cuda.get_device_name() if DEVICE.type == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"| Seconds an epoch, {where} | audio | visual | Times faster |")
    print("|---" * 4 + "|")
    for setting in ("stock", *OURS):
        if setting == "bfloat16" and not has_bfloat16(DEVICE):
            print("| bfloat16 | this CPU has no instructions for it | | |")
            continue
        results = [in_new_process(__file__, setting, modality) for modality in MODALITIES]
        seconds = np.array(results)
        if setting == "stock":
            baseline = seconds
        ratios = ", ".join(f"{ratio:.1f}" for ratio in baseline / seconds)
        print(f"| {setting} | {seconds[0]:.1f} | {seconds[1]:.1f} | {ratios} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        main()
