from dataclasses import replace

import numpy as np
import pytest
from fits import logits, make_fit
from folds import make_recordings
from sklearn.metrics import roc_auc_score

from fairrefuse.networks.training.fitting import embed, train_to_end


@pytest.fixture(scope="module")
def trained():
    """Two sequences and a one-row modality. A fifth of the people lack each."""
    fit = make_fit()
    modalities = {
        name: {
            sample_id: recording
            for row, (sample_id, recording) in enumerate(make_recordings(fit.fold, **shape).items())
            if (row + index) % 5 > 0
        }
        for index, (name, shape) in enumerate(
            {"a": {"sequence": True}, "b": {"sequence": True, "longest": 9}, "c": {"sequence": False}}.items()
        )
    }
    fit = replace(fit, streams={name: recordings.items for name, recordings in modalities.items()})
    return fit, {0: train_to_end(fit)}


def test_it_learns_and_scores_people_who_lack_a_modality(trained):
    test = trained[0].fold.rows("test")
    assert roc_auc_score(test % 2, logits(*trained)[test]) > 0.9


def test_batch_mates_do_not_change_a_logit(trained):
    fit, checkpoints = trained
    alone = [
        embed(checkpoints, fit.streams, [it], np.array([-1])).logits[0] for it in fit.fold.sample_ids[:10]
    ]
    np.testing.assert_allclose(alone, logits(*trained)[:10], atol=1e-5)


@pytest.mark.parametrize("kept", "abc")
def test_one_modality_is_enough_and_the_others_count(trained, kept):
    fit, checkpoints = trained
    streams = {name: stream if name == kept else {}.items for name, stream in fit.streams.items()}
    alone = logits(replace(fit, streams=streams), checkpoints)
    has = np.isin(fit.fold.sample_ids, list(dict(fit.streams[kept]())))
    assert (np.isfinite(alone) == has).all()
    assert (alone != logits(*trained)).all()
