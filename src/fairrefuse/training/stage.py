"""The train and embed stages: every run of a variant, from files to files."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fairrefuse import layout
from fairrefuse.features.tables import read_recordings
from fairrefuse.params.training import TrainParams
from fairrefuse.roster import load_runs
from fairrefuse.storage import atomically, write_text
from fairrefuse.training.blueprint import Stream
from fairrefuse.training.fan_out import fan_out
from fairrefuse.training.fitting import Fit, embed, open_trainer, plan_fits
from fairrefuse.training.network import load_checkpoints
from fairrefuse.training.progress import show_progress, tick
from fairrefuse.training.workshop import local_folder, open_workshop


def feature_streams(modalities: Sequence[str]) -> dict[str, Stream]:
    tables = {name: layout.modality_table(layout.FEATURES, name).resolve() for name in modalities}
    return {name: partial(read_recordings, table) for name, table in tables.items()}


def train_runs(name: str, modalities: Sequence[str], variant: str, params: TrainParams) -> None:
    """Write `data/checkpoints/<name>/<variant>` and its learning curves."""
    streams = feature_streams(modalities)
    fits = [
        fit
        for run, roster in load_runs(params.seeds)
        for fit in plan_fits(variant, streams, roster, params, run)
    ]
    with open_workshop() as workshop:
        tallies = {fit.name: workshop / f"{fit.name}.epochs" for fit in fits}
        curves = {}
        with show_progress(f"{name} {variant}", tallies, params.epochs) as finish:
            for fit_name, curve in fan_out(partial(_train, workshop), fits, threads=params.train.threads):
                curves[fit_name] = curve
                best = curve[:, 1].argmin()
                finish(fit_name, f"epoch {best + 1} of {len(curve)}, validation loss {curve[best, 1]:.4f}")
        with atomically(layout.CHECKPOINTS / name / variant) as draft:
            shutil.copytree(workshop / "finished", draft)
        _write_curves([curves[fit.name] for fit in fits], name, variant)


def _train(workshop: Path, fit: Fit, threads: int) -> tuple[str, np.ndarray]:
    with open_trainer(fit, threads=threads, scratch=workshop) as trainer:
        while not trainer.finished:
            trainer.run_epoch()
            tick(workshop / f"{fit.name}.epochs")
        trainer.checkpoint().save(workshop / "finished" / f"{fit.name}.safetensors")
    return fit.name, trainer.curve


def _write_curves(curves: list[np.ndarray], name: str, variant: str) -> None:
    """Each epoch's mean over the fits that reached it."""
    lines = ["series,epoch,loss"]
    for column, series in enumerate(["training", "validation"]):
        for epoch in range(max(map(len, curves))):
            loss = np.mean([curve[epoch, column] for curve in curves if epoch < len(curve)])
            lines.append(f"{series},{epoch + 1},{loss:.5f}")
    write_text("\n".join(lines) + "\n", layout.CURVES / f"{name}-{variant}.csv")


def embed_runs(name: str, variant: str, seeds: Sequence[int], out: Path) -> None:
    """Write `<out>/<run>.safetensors` from the checkpoints of `name`."""
    for run, roster in load_runs(seeds):
        checkpoints = load_checkpoints(layout.CHECKPOINTS / name / variant / run.name)
        streams = feature_streams(list(checkpoints[0].blueprint.inputs))
        embed(checkpoints, streams, roster.sample_ids, roster.part, local_folder("scratch")).save(
            run.file(out)
        )
