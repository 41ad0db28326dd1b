from dataclasses import replace

import numpy as np
import pytest
import torch
from fits import ENCODER, logits, make_fit
from folds import make_fold
from sklearn.metrics import roc_auc_score

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.networks.training import dataset
from fairrefuse.networks.training.checkpoint import Checkpoint
from fairrefuse.networks.training.fitting import plan_fits
from fairrefuse.networks.training.fitting import train_to_end as train


@pytest.mark.parametrize("sequence", [True, False])
@pytest.mark.parametrize("variant", registry.entries("variants"))
def test_every_variant_learns_repeats_and_reloads_with_three_groups(variant, sequence, tmp_path):
    fold = make_fold(groups=3)
    fold.groups[2:5] = -1
    fit = make_fit(variant, sequence=sequence, fold=fold)
    checkpoint = train(fit)
    train(fit).save(tmp_path / "again")
    first, again = logits(fit, {0: checkpoint}), logits(fit, {0: Checkpoint.load(tmp_path / "again")})
    np.testing.assert_array_equal(first, again)
    test = fold.rows("test")
    assert roc_auc_score(test % 2, first[test]) > 0.9


def test_the_checkpoint_is_the_epoch_with_the_lowest_validation_loss():
    fit = make_fit(sequence=False, epochs=20, train={"patience": 3})
    validation = fit.fold.rows("validation")
    fit.fold.labels[validation[:6]] ^= 1  # noise, so that growing confidence soon hurts
    checkpoint = train(fit)
    assert len(checkpoint.curve) == checkpoint.best_epoch + 3 < 20
    signs = 1 - 2 * fit.fold.labels[validation]
    loss = np.logaddexp(0, signs * logits(fit, {0: checkpoint})[validation]).mean()
    assert loss == pytest.approx(checkpoint.curve[:, 1].min(), rel=1e-5)


def test_test_peoples_features_touch_nothing_that_is_fitted():
    fit = make_fit()
    recordings = dict(fit.streams["m"]())
    for row in fit.fold.rows("test"):
        recordings[f"s{row}"] = replace(recordings[f"s{row}"], values=recordings[f"s{row}"].values * 100)
    first, second = train(fit), train(replace(fit, streams={"m": recordings.items}))
    np.testing.assert_equal((first.weights, first.spec.arrays()), (second.weights, second.spec.arrays()))


def test_each_person_and_each_class_weighs_the_same():
    fold = make_fold(size=12, people=[0, 1, 2, 3, 2, 5, 2, 7, 8, 9, 10, 11])
    targets = fold.targets(np.array([2, 3, 4, 5, 6, 7]), balanced=True)
    assert targets.shares == pytest.approx([1 / 3, 1, 1 / 3, 1, 1 / 3, 1])
    assert targets.weights == pytest.approx([2 / 3] * 6)


def test_priors_count_people_however_many_windows_they_have():
    fit = make_fit(encoder={**ENCODER, "max_frames": 4, "long_sequences": "windows"}, epochs=1)
    groups = fit.fold.groups[fit.fold.rows("train")]
    assert train(fit).weights["head.cid.priors"] == pytest.approx(np.bincount(groups) / len(groups))


@pytest.mark.parametrize(("long_sequences", "late_frames_count"), [("cut", False), ("windows", True)])
def test_windows_cover_a_long_recording_and_a_cut_does_not(long_sequences, late_frames_count):
    fit = make_fit(encoder={**ENCODER, "max_frames": 8, "long_sequences": long_sequences}, epochs=1)
    checkpoints = {0: train(fit)}
    before = logits(fit, checkpoints)
    for _, recording in fit.streams["m"]():
        recording.values[8:] += 1
    long = np.array([len(recording.values) > 8 for _, recording in fit.streams["m"]()])
    assert ((before != logits(fit, checkpoints)) == (long & late_frames_count)).all()


def test_cross_fitting_scores_each_person_by_the_network_that_held_them_out():
    fit = make_fit(sequence=False, train={"cross_fit": True})
    fits = plan_fits("cid", fit.streams, fit.fold, fit.params, fit.run)
    checkpoints = {it.held_out_part: train(it) for it in fits}
    each = np.array([logits(fit, {0: checkpoints[part]}) for part in range(5)])
    expected = np.where(fit.fold.part < 0, each.mean(axis=0), each[fit.fold.part, np.arange(120)])
    np.testing.assert_allclose(logits(fit, checkpoints), expected, atol=1e-6)


def test_reading_from_disk_gives_the_weights_that_memory_gives(monkeypatch):
    resident = train(make_fit())
    monkeypatch.setattr(dataset, "RESIDENT_BYTES", 100)
    np.testing.assert_equal(train(make_fit()).weights, resident.weights)


def test_splitting_a_step_into_chunks_does_not_change_it(monkeypatch):
    fit = make_fit(encoder={**ENCODER, "dropout": 0})
    whole = train(fit)
    monkeypatch.setattr(dataset, "CHUNK_ACTIVATIONS", 1000)
    np.testing.assert_allclose(train(fit).curve, whole.curve, rtol=1e-3)


def test_a_diverging_loss_names_lr():
    with pytest.raises(FairReFuseError, match=r"diverged.*Lower `lr`"):
        train(make_fit(lr=1e20))


def test_training_leaves_the_callers_random_stream_alone():
    before = torch.get_rng_state()
    train(make_fit(epochs=1))
    assert torch.equal(before, torch.get_rng_state())
