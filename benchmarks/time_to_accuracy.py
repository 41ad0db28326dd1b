"""How soon each setting reaches its chosen epoch, and its AUC on 5,000 fresh simulated people.

    python benchmarks/time_to_accuracy.py [audio|visual]

All stop by one rule: no better validation loss for three epochs. Each fit has one thread, and is
timed in CPU seconds from its unscaled frames to the end of its chosen epoch.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import islice

import numpy as np
import stock
import torch
from dvlog_shape import PATIENCE, TRAINING, in_new_process, make_fit, people
from sklearn.metrics import roc_auc_score

from fairrefuse.cohort.recording import Recording
from fairrefuse.networks.training.fitting import embed, open_trainer
from fairrefuse.networks.training.network_spec import Input

SEEDS, FRESH, AT_ONCE = (0, 1, 2), 5000, 250
# Each setting, with the stock model that has its size and learning rate.
COMPARED = {
    "stock float32": "stock float32",
    "float32": "stock float32",
    "bfloat16": "stock float32",
    "stock fast preset": "stock fast preset",
    "fast preset": "stock fast preset",
}
Scorer = Callable[[list[Recording]], np.ndarray]


def train_ours(setting: str, modality: str, seed: int) -> tuple[Scorer, int, float]:
    fit, clock = make_fit(setting, modality, seed), []
    start = time.process_time()
    with open_trainer(fit, threads=1) as trainer:
        while not trainer.finished:
            trainer.run_epoch()
            clock.append(time.process_time() - start)
    checkpoint = trainer.checkpoint()

    def score(recordings: list[Recording]) -> np.ndarray:
        named = {str(number): recording for number, recording in enumerate(recordings)}
        return embed({0: checkpoint}, {modality: named.items}, list(named), np.full(len(named), -1)).logits

    return score, checkpoint.best_epoch, clock[checkpoint.best_epoch - 1]


def train_stock(setting: str, modality: str, seed: int) -> tuple[Scorer, int, float]:
    fit = make_fit(setting.removeprefix("stock "), modality, seed)
    stream, labels = fit.streams[modality], fit.fold.labels
    start = time.process_time()
    person_of = dict(zip(fit.fold.sample_ids[:TRAINING], fit.fold.people, strict=False))
    scaler = Input.fit(modality, stream, person_of, fit.params.encoder).scaler
    frames = stock.pad((recording.values for _, recording in stream()), scaler)
    trainer = stock.StockTrainer(frames, fit, TRAINING)
    lowest, best = np.inf, 0
    for epoch in range(1, fit.params.epochs + 1):
        trainer.run_epoch()
        logits = stock.logits_of(trainer.model, frames[TRAINING:])
        if (loss := np.logaddexp(0, logits * (1 - 2 * labels[TRAINING:])).mean()) < lowest:
            lowest, best, model, seconds = loss, epoch, trainer.snapshot(), time.process_time() - start
        if epoch - best >= PATIENCE:
            break
    return (
        lambda recordings: stock.logits_of(model, stock.pad((it.values for it in recordings), scaler)),
        best,
        seconds,
    )


def measure(setting: str, modality: str, seed: int) -> list[float]:
    torch.set_num_threads(1)
    score, epoch, seconds = (train_stock if setting.startswith("stock") else train_ours)(
        setting, modality, seed
    )
    labels, recordings = people(modality, FRESH, seed=1)
    logits = np.concatenate([score(list(islice(recordings, AT_ONCE))) for _ in range(FRESH // AT_ONCE)])
    return [roc_auc_score(labels, logits), epoch, seconds]


def main(modality: str = "visual") -> None:
    results: dict[str, list[list[float]]] = {setting: [] for setting in COMPARED}
    for seed in SEEDS:
        for setting in COMPARED:
            results[setting].append(in_new_process(__file__, setting, modality, seed))
            print(setting, seed, results[setting][-1], file=sys.stderr, flush=True)
    print(f"| Simulated {modality} | AUC by seed | Mean minus stock | Epochs | CPU seconds | Times sooner |")
    print("|---" * 6 + "|")
    for setting, rows in results.items():
        baseline = np.mean(results[COMPARED[setting]], axis=0)
        auc, _, seconds = np.mean(rows, axis=0)
        aucs, epochs = ", ".join(f"{row[0]:.3f}" for row in rows), ", ".join(str(row[1]) for row in rows)
        figures = f"{auc - baseline[0]:+.3f} | {epochs} | {seconds:.1f} | {baseline[2] / seconds:.1f}"
        print(f"| {setting} | {aucs} | {figures} |")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        print(json.dumps(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
    else:
        main(*sys.argv[1:])
