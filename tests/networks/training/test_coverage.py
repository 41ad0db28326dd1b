"""How much of a recording an encoder reads, and what is said of the rest."""

import numpy as np
import pytest
from fits import ENCODER, logits, make_fit, stream_of
from studies import Study, write_cohort

from fairrefuse.base import registry
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import EncoderSettings
from fairrefuse.networks.training.coverage import describe_cut
from fairrefuse.networks.training.fitting import train_to_end
from fairrefuse.steps.predict import predict_files


@pytest.mark.parametrize("variant", registry.entries("variants"))
def test_with_every_variant_the_summary_encoder_finds_a_late_change_of_spread(variant):
    fit = make_fit(variant, epochs=8, encoder={**ENCODER, "sequences": "summaries", "max_frames": 4})
    values = np.random.default_rng(0).normal(size=(120, 40, 1))
    values[1::2, 20:] *= 4
    recordings = [Recording(("a",), it, np.arange(40.0)) for it in values]
    fit.streams["m"] = stream_of(dict(zip(fit.fold.sample_ids, recordings, strict=True)), rows=True)
    test = fit.fold.rows("test")
    assert np.mean((logits(fit, {0: train_to_end(fit)})[test] > 0) == test % 2) >= 0.9


def test_only_a_cut_is_warned_of():
    frames = np.array([0, 100, 596, 1304])
    said = describe_cut("act", frames, EncoderSettings(long_sequences="cut"))
    assert "first 596 frames of `act`. That cuts 1 of 3 recordings" in said
    assert "35% of all frames" in said
    assert describe_cut("act", frames[:3], EncoderSettings(long_sequences="cut")) is None
    for whole in ({"long_sequences": "windows"}, {"long_sequences": "cut", "sequences": "summaries"}):
        assert describe_cut("act", frames, EncoderSettings(**whole)) is None


def test_training_the_card_and_predict_all_tell_of_a_cut(tmp_path, capsys):
    study = Study.create(tmp_path / "study").use_table(write_cohort(tmp_path / "cohort"), ["voice"])
    study.set({"encoder.long_sequences": "cut", "encoder.max_frames": 8, "methods": {"plain": ["stacking"]}})
    study.run_stages(last="export")
    assert "first 8 frames" in capsys.readouterr().err
    assert "first 8 frames" in (study.root / "data/model/CARD.md").read_text()
    predict_files(study.root / "data/model", tmp_path / "cohort")
    assert "first 8 frames" in capsys.readouterr().err
