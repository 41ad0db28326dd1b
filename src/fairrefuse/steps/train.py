"""The train and embed stages: every run of a variant, from files to files."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import atomically, read_arrays, write_arrays, write_text
from fairrefuse.base.workers import fan_out
from fairrefuse.cohort.fold import Fold, Run, load_runs
from fairrefuse.cohort.length_balance import balance_lengths
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import EncoderSettings, Params
from fairrefuse.networks.embedded import Embedded
from fairrefuse.networks.training.checkpoint import Checkpoint, load_checkpoints
from fairrefuse.networks.training.coverage import Stream, read_modality, warn_of_cuts
from fairrefuse.networks.training.device import chosen_device, has_bfloat16
from fairrefuse.networks.training.fitting import Fit, embed, open_trainer, plan_fits, train_to_end
from fairrefuse.networks.training.progress import show_progress, tally_epochs
from fairrefuse.networks.training.resume import ResumeStore, code_digest, local_folder, open_resume_store

# A small network's epoch is over sooner than its state is written.
SECONDS_BETWEEN_SAVES = 0.5
# torch's random stream and thread count belong to the process, and a Dask worker may have threads.
_ONE_FIT_A_PROCESS = threading.Lock()


def feature_streams(modalities: Sequence[str], root: Path, encoder: EncoderSettings) -> dict[str, Stream]:
    """By modality, a function that reads its recordings as `encoder` takes them."""
    return {name: partial(read_modality, name, encoder, root.resolve()) for name in modalities}


def train_runs(
    name: str,
    modalities: Sequence[str],
    variant: str,
    params: Params,
    root: Path = Path(),
    *,
    in_process: bool = False,
) -> None:
    """Write `data/checkpoints/<name>/<variant>` and its learning curves.

    With `in_process` there are no workers, no progress and no state to resume from.
    """
    warn_of_cuts(modalities, params.encoder, root)
    if params.train.precision == "bfloat16" and not has_bfloat16(chosen_device()):
        warn("this CPU has no instructions for bfloat16, so it trains in float32.")
    streams, runs = feature_streams(modalities, root, params.encoder), load_runs(params.seeds, root)
    if params.train.balance_lengths:
        pooled = {name: Pooled.load(root / paths.modality_table(paths.POOLED, name)) for name in modalities}
        runs = ((run, balance_lengths(pooled, fold)) for run, fold in runs)
    fits = [fit for run, fold in runs for fit in plan_fits(variant, streams, fold, params, run)]
    with open_resume_store(name, modalities, variant, params, root) as store:
        if in_process:
            for fit in fits:
                train_to_end(fit).save(store.checkpoint(fit.name))
        else:
            _train_on_workers(f"{name} {variant}", fits, store, params)
        with atomically(root / paths.CHECKPOINTS / name / variant) as draft:
            checkpoints = [Checkpoint.load(store.checkpoint(fit.name)) for fit in fits]
            for fit, checkpoint in zip(fits, checkpoints, strict=True):
                checkpoint.save(draft / f"{fit.name}.safetensors")
        _write_curves(
            [checkpoint.curve for checkpoint in checkpoints], root / paths.CURVES / f"{name}-{variant}.csv"
        )


def _train_on_workers(title: str, fits: list[Fit], store: ResumeStore, params: Params) -> None:
    pending = [fit for fit in fits if not store.checkpoint(fit.name).exists()]
    if len(pending) < len(fits):
        print(f"{title}: {len(fits) - len(pending)} of {len(fits)} fits were already finished")
    with show_progress(title, {fit.name: store.tally(fit.name) for fit in pending}, params.epochs) as finish:
        for fit_name, outcome in fan_out(partial(_train, store), pending, threads=params.train.threads):
            finish(fit_name, outcome)


def _train(store: ResumeStore, fit: Fit, threads: int) -> tuple[str, str]:
    if not store.folder.is_dir():
        raise FairReFuseError(f"A worker cannot see {store.folder}. Workers must share the study's folder.")
    if code_digest(fit.variant, fit.params) != store.code:
        raise FairReFuseError(
            "A worker has other training code, torch or numpy than this study. "
            "Start the workers in the study's folder and environment."
        )
    state = store.state(fit.name)
    state.parent.mkdir(parents=True, exist_ok=True)
    with _ONE_FIT_A_PROCESS, open_trainer(fit, threads=threads, scratch=store.folder) as trainer:
        if state.exists():
            trainer.restore(read_arrays(state)[0])
        resumed = f", resumed after epoch {len(trainer.curve)}" if len(trainer.curve) else ""
        saved = time.monotonic()
        while not trainer.finished:
            trainer.run_epoch()
            if time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                write_arrays(trainer.state(), state)
                saved = time.monotonic()
            tally_epochs(store.tally(fit.name), len(trainer.curve))
        checkpoint = trainer.checkpoint()
    checkpoint.save(store.checkpoint(fit.name))
    state.unlink(missing_ok=True)
    best, epochs, loss = checkpoint.best_epoch, len(checkpoint.curve), checkpoint.curve[:, 1].min()
    return fit.name, f"epoch {best} of {epochs}, validation loss {loss:.4f}{resumed}"


def _write_curves(curves: list[np.ndarray], path: Path) -> None:
    """Each epoch's mean over the fits that reached it."""
    lines = ["series,epoch,loss"]
    for column, series in enumerate(["training", "validation"]):
        for epoch in range(max(map(len, curves))):
            loss = np.mean([curve[epoch, column] for curve in curves if epoch < len(curve)])
            lines.append(f"{series},{epoch + 1},{loss:.5f}")
    write_text("\n".join(lines) + "\n", path)


def embed_runs(
    name: str, variants: Sequence[str], seeds: Sequence[int], root: Path = Path(), *, in_process: bool = False
) -> None:
    """Write `data/embeddings/<name>/<variant>` from the checkpoints of that name."""
    tasks = [(variant, *run) for run in load_runs(seeds, root) for variant in variants]
    work = partial(_embed, name, root.resolve(), local_folder("scratch", root))
    with ExitStack() as outputs:
        drafts = {
            variant: outputs.enter_context(atomically(root / paths.EMBEDDINGS / name / variant))
            for variant in variants
        }
        for variant, run, embedded in fan_out(work, tasks, threads=1, in_process=in_process):
            embedded.save(run.file(drafts[variant]))


def _embed(
    name: str, root: Path, scratch: Path, task: tuple[str, Run, Fold], threads: int
) -> tuple[str, Run, Embedded]:
    variant, run, fold = task
    checkpoints = load_checkpoints(root / paths.CHECKPOINTS / name / variant / run.name)
    streams = feature_streams(list(checkpoints[0].spec.inputs), root, checkpoints[0].spec.encoder)
    with _ONE_FIT_A_PROCESS:
        return variant, run, embed(checkpoints, streams, fold.sample_ids, fold.part, scratch)
