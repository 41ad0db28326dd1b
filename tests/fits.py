"""Small fits of in-memory cohorts."""

from folds import make_fold, make_recordings

from fairrefuse.cohort.fold import Run
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import Params
from fairrefuse.networks.training.coverage import Rows
from fairrefuse.networks.training.fitting import Fit, embed

ENCODER = {"width": 8, "heads": 2, "feed_forward": 8}


def make_fit(variant="cid", *, sequence=True, fold=None, **changes):
    fold = fold or make_fold()
    params = Params(**{"lr": 0.01, "epochs": 3, "batch_size": 16, "encoder": ENCODER, **changes})
    stream = stream_of(
        make_recordings(fold, sequence=sequence), rows=not sequence or params.encoder.summarises
    )
    return Fit(variant, {"m": stream}, fold, params, Run(0, 0), 0)


def stream_of(recordings, *, rows):
    return (
        (lambda: Rows(list(recordings), Pooled.of(recordings.items(), list(recordings))))
        if rows
        else recordings.items
    )


def logits(fit, checkpoints):
    return embed(checkpoints, fit.streams, fit.fold.sample_ids, fit.fold.part).logits
