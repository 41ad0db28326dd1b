"""The train and embed stages: every run of a variant, from files to files."""

import shutil
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.feature_tables import read_recordings
from fairrefuse.core.fold import load_runs
from fairrefuse.core.storage import atomically, read_arrays, write_arrays, write_text
from fairrefuse.core.workers import fan_out
from fairrefuse.params.training import TrainParams
from fairrefuse.training.checkpoint import Checkpoint, load_checkpoints
from fairrefuse.training.fitting import Fit, embed, open_trainer, plan_fits
from fairrefuse.training.network_spec import Stream
from fairrefuse.training.progress import show_progress, tally_epochs
from fairrefuse.training.resume import ResumeStore, code_digest, local_folder, open_resume_store

# torch's random stream and thread count belong to the process, and a Dask worker may have threads.
_ONE_FIT_A_PROCESS = threading.Lock()


def feature_streams(modalities: Sequence[str]) -> dict[str, Stream]:
    tables = {name: paths.modality_table(paths.FEATURES, name).resolve() for name in modalities}
    return {name: partial(read_recordings, table) for name, table in tables.items()}


def train_runs(name: str, modalities: Sequence[str], variant: str, params: TrainParams) -> None:
    """Write `data/checkpoints/<name>/<variant>` and its learning curves."""
    streams, runs = feature_streams(modalities), load_runs(params.seeds)
    fits = [fit for run, fold in runs for fit in plan_fits(variant, streams, fold, params, run)]
    with open_resume_store(name, modalities, variant, params) as store:
        pending = [fit for fit in fits if not store.checkpoint(fit.name).exists()]
        if len(pending) < len(fits):
            print(f"{name} {variant}: {len(fits) - len(pending)} of {len(fits)} fits were already finished")
        tallies = {fit.name: store.tally(fit.name) for fit in pending}
        with show_progress(f"{name} {variant}", tallies, params.epochs) as finish:
            for fit_name, outcome in fan_out(partial(_train, store), pending, threads=params.train.threads):
                finish(fit_name, outcome)
        with atomically(paths.CHECKPOINTS / name / variant) as draft:
            shutil.copytree(
                store.finished, draft, ignore=shutil.ignore_patterns(".*"), copy_function=shutil.copyfile
            )
        _write_curves([Checkpoint.load(store.checkpoint(fit.name)).curve for fit in fits], name, variant)


def _train(store: ResumeStore, fit: Fit, threads: int) -> tuple[str, str]:
    if not store.folder.is_dir():
        raise FairReFuseError(f"A worker cannot see {store.folder}. Workers must share the study's folder.")
    if code_digest(fit.variant) != store.code:
        raise FairReFuseError(
            "A worker has other training code, torch or numpy than this study. "
            "Start the workers in the study's folder and environment, with PYTHONPATH=src."
        )
    state = store.state(fit.name)
    with _ONE_FIT_A_PROCESS, open_trainer(fit, threads=threads, scratch=store.folder) as trainer:
        if state.exists():
            trainer.restore(read_arrays(state)[0])
        resumed = f", resumed after epoch {len(trainer.curve)}" if len(trainer.curve) else ""
        while not trainer.finished:
            trainer.run_epoch()
            write_arrays(trainer.state(), state)
            tally_epochs(store.tally(fit.name), len(trainer.curve))
        checkpoint = trainer.checkpoint()
    checkpoint.save(store.checkpoint(fit.name))
    state.unlink(missing_ok=True)
    best, epochs, loss = checkpoint.best_epoch, len(checkpoint.curve), checkpoint.curve[:, 1].min()
    return fit.name, f"epoch {best} of {epochs}, validation loss {loss:.4f}{resumed}"


def _write_curves(curves: list[np.ndarray], name: str, variant: str) -> None:
    """Each epoch's mean over the fits that reached it."""
    lines = ["series,epoch,loss"]
    for column, series in enumerate(["training", "validation"]):
        for epoch in range(max(map(len, curves))):
            loss = np.mean([curve[epoch, column] for curve in curves if epoch < len(curve)])
            lines.append(f"{series},{epoch + 1},{loss:.5f}")
    write_text("\n".join(lines) + "\n", paths.CURVES / f"{name}-{variant}.csv")


def embed_runs(name: str, variant: str, seeds: Sequence[int], out: Path) -> None:
    """Write `<out>/<run>.safetensors` from the checkpoints of `name`."""
    for run, fold in load_runs(seeds):
        checkpoints = load_checkpoints(paths.CHECKPOINTS / name / variant / run.name)
        streams = feature_streams(list(checkpoints[0].spec.inputs))
        embedded = embed(checkpoints, streams, fold.sample_ids, fold.part, local_folder("scratch"))
        embedded.save(run.file(out))
