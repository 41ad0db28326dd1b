"""Small fits of in-memory cohorts."""

from rosters import make_recordings, make_roster

from fairrefuse.params.training import TrainParams
from fairrefuse.roster import Run
from fairrefuse.training.fitting import Fit, embed

ENCODER = {"width": 8, "heads": 2, "feed_forward": 8}


def make_fit(variant="cid", *, sequence=True, roster=None, **changes):
    roster = roster or make_roster()
    params = TrainParams(**{"lr": 0.01, "epochs": 3, "batch_size": 16, "encoder": ENCODER, **changes})
    return Fit(variant, {"m": make_recordings(roster, sequence=sequence).items}, roster, params, Run(0, 0), 0)


def logits(fit, checkpoints):
    return embed(checkpoints, fit.streams, fit.roster.sample_ids, fit.roster.part).logits
