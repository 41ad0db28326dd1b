from dataclasses import replace

import numpy as np
import pytest
from fits import logits, make_fit, stream_of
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
    fit = replace(
        fit, streams={name: stream_of(found, rows=name == "c") for name, found in modalities.items()}
    )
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
    rows = fit.streams["c"]()
    absent = {"a": {}.items, "b": {}.items, "c": lambda: replace(rows, pooled=rows.pooled.blanked())}
    streams = absent | {kept: fit.streams[kept]}
    alone = logits(replace(fit, streams=streams), checkpoints)
    has = np.isin(fit.fold.sample_ids, rows.sample_ids if kept == "c" else list(dict(fit.streams[kept]())))
    assert (np.isfinite(alone) == has).all()
    assert (alone != logits(*trained)).all()
