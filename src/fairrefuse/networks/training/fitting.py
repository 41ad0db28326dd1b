"""Fitting one network, and applying the networks of one run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from fairrefuse.cohort.fold import Fold, Run
from fairrefuse.config import Params
from fairrefuse.networks.embedded import Embedded
from fairrefuse.networks.training.checkpoint import Checkpoint
from fairrefuse.networks.training.coverage import Stream
from fairrefuse.networks.training.dataset import open_dataset
from fairrefuse.networks.training.device import torch_session
from fairrefuse.networks.training.network import Network
from fairrefuse.networks.training.network_spec import Input, NetworkSpec
from fairrefuse.networks.training.trainer import Trainer


@dataclass(frozen=True)
class Fit:
    """One network to train. Part 0 is the validation people; cross-fitting holds out each other part too."""

    variant: str
    streams: Mapping[str, Stream]
    fold: Fold
    params: Params
    run: Run
    held_out_part: int

    @property
    def name(self) -> str:
        return f"{self.run.name}/part{self.held_out_part}"


def plan_fits(variant: str, streams: Mapping[str, Stream], fold: Fold, params: Params, run: Run) -> list[Fit]:
    """The networks of one run: one, or with `train.cross_fit` one for each part of the known people."""
    parts = np.unique(fold.part[fold.part >= 0]).tolist() if params.train.cross_fit else [0]
    return [Fit(variant, streams, fold, params, run, part) for part in parts]


@contextmanager
def open_trainer(fit: Fit, *, threads: int, scratch: Path | None = None) -> Iterator[Trainer]:
    """A trainer with its scaled data. What does not fit in memory goes to a file in `scratch`."""
    fold, encoder = fit.fold, fit.params.encoder
    person_of = {fold.sample_ids[row]: int(fold.people[row]) for row in fold.rows("train")}
    inputs = {name: Input.fit(name, stream, person_of, encoder) for name, stream in fit.streams.items()}
    spec = NetworkSpec(fit.variant, inputs, encoder, max(1, len(fold.group_names)), fit.params.plugins)
    row_of = {fold.sample_ids[row]: int(row) for row in fold.rows("train", "validation")}
    with (
        torch_session(threads, deterministic=fit.params.train.deterministic) as device,
        open_dataset(spec, fit.streams, row_of, device, scratch) as dataset,
    ):
        seed = (fit.run.seed, fit.run.fold, fit.held_out_part)
        yield Trainer(spec, dataset, fold, fit.params, held_out_part=fit.held_out_part, seed=seed)


def train_to_end(fit: Fit) -> Checkpoint:
    """Train in this process, with no state to resume from, and give the best epoch's network."""
    with open_trainer(fit, threads=fit.params.train.threads or torch.get_num_threads()) as trainer:
        while not trainer.finished:
            trainer.run_epoch()
        return trainer.checkpoint()


def embed(
    checkpoints: Mapping[int, Checkpoint],
    streams: Mapping[str, Stream],
    sample_ids: Sequence[str],
    parts: np.ndarray,
    scratch: Path | None = None,
) -> Embedded:
    """Apply a run's networks, keyed by the part that each held out.

    A known person's logit comes from the network that held them out, if there is one; anyone
    else's is the mean over the networks. Embeddings of different networks cannot be mixed, so
    they all come from the first.
    """
    rows = np.arange(len(sample_ids))
    row_of = {sample_id: row for row, sample_id in enumerate(sample_ids)}
    unseen = ~np.isin(parts, list(checkpoints))
    logits = np.zeros(len(rows))
    # One thread, so that the bytes do not depend on the machine's cores.
    with (
        torch_session(threads=1, deterministic=True) as device,
        open_dataset(checkpoints[0].spec, streams, row_of, device, scratch) as dataset,
    ):
        for part, checkpoint in sorted(checkpoints.items()):
            shares = np.where(unseen, 1 / len(checkpoints), parts == part)
            wanted = rows if part == 0 else np.flatnonzero(shares)
            part_logits, features = Network.restore(checkpoint).to(device).apply_to(dataset, wanted)
            logits[wanted] += shares[wanted] * part_logits
            if part == 0:
                embeddings = features
    return Embedded(logits, embeddings, held_out=(parts < 0) | ~unseen)
