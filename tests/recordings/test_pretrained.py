"""A pretrained model is applied as its makers saved it, or refused."""

import json

import numpy as np
import pytest
from media_files import RATE, SENTENCES, SHARED, WHISPER, voice, write
from scipy.signal import lfilter

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.migrations import migrate_model
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.extractors import _whisper, text
from fairrefuse.recordings.media import Media
from fairrefuse.recordings.turns import Turn

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "i", "sleep", "badly", "query"]
POOLING = "1_Pooling/config.json"


@pytest.fixture
def model(tmp_path):
    """A small random BERT, saved in `tmp_path`."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    network = transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), **sizes)).eval()
    network.save_pretrained(tmp_path)
    transformers.BertTokenizer(vocab={word: n for n, word in enumerate(WORDS)}).save_pretrained(tmp_path)
    return lambda *ids: network(torch.tensor([[2, *ids, 3]])).last_hidden_state[0].detach().numpy()


def embedded(folder, files=None, **settings):
    """The embedding of "I sleep", which is padded beside a longer sentence."""
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    media = Media(None, turns=[Turn("I sleep"), Turn("I sleep badly badly")])
    return text.extract(media, ExtractSettings(extractor="text", model=str(folder), **settings)).values[0]


def assert_direction(found, expected):
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda states: states[0]),
        ({"pooling_mode_lasttoken": True}, lambda states: states[3]),
        ({"pooling_mode": "weightedmean"}, lambda states: [1, 2, 3, 4] @ states),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda states: np.r_[states.max(0), states.mean(0)],
        ),
    ],
)
def test_a_models_own_pooling_is_applied(tmp_path, model, config, pool):
    assert_direction(embedded(tmp_path, {POOLING: config}), pool(model(5, 6)))


def test_a_prompt_and_a_projection_are_applied(tmp_path, model):
    from safetensors.numpy import save_file

    weight = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    (tmp_path / "2_Dense").mkdir()
    save_file({"linear.weight": weight}, tmp_path / "2_Dense/model.safetensors")
    files = {
        POOLING: {"pooling_mode": "mean", "include_prompt": False},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
        "config_sentence_transformers.json": {"prompts": {"q": "query "}, "default_prompt_name": "q"},
    }
    assert_direction(embedded(tmp_path, files), np.tanh(weight @ model(8, 5, 6)[2:].mean(0)))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({POOLING: {"pooling_mode": "attention"}}, "pooling by attention"),
        ({"modules.json": [{"type": "sentence_transformers.models.LSTM", "path": "1_LSTM"}]}, "LSTM"),
        ({"modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "lost"}]}, "incomplete"),
    ],
)
def test_a_module_that_cannot_be_applied_is_refused(tmp_path, model, files, message):
    with pytest.raises(FairReFuseError, match=message):
        embedded(tmp_path, files)


def test_a_model_without_its_tokenizer_is_refused(tmp_path, model):
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(FairReFuseError, match="has no tokenizer"):
        embedded(tmp_path)


def test_a_model_without_all_its_weights_is_refused(tmp_path, model):
    config = json.loads((tmp_path / "config.json").read_text()) | {"num_hidden_layers": 2}
    with pytest.raises(FairReFuseError, match="lacks some of its weights"):
        embedded(tmp_path, {"config.json": config})


def test_a_stored_model_keeps_the_pooling_that_it_was_trained_on(tmp_path, model):
    stored = {
        "format": 2,
        "rule": "stacking",
        "reading": {},
        "features": {},
        "settings": {"extract": {"words": {"extractor": "text"}}},
    }
    manifest, _ = migrate_model(stored, {})
    plain = manifest["settings"]["extract"]["words"]["plain_pooling"]
    found = embedded(tmp_path, {POOLING: {"pooling_mode": "cls"}}, plain_pooling=plain)
    assert_direction(found, model(5, 6).mean(0))
    assert migrate_model(manifest, {}) == (manifest, {})


@pytest.mark.slow
def test_a_copy_that_transformers_fetched_is_completed_with_its_pooling(tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_hub_download

    from fairrefuse.recordings.pretrained import sentence_model_folder

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        hf_hub_download(SENTENCES, name)
    assert (sentence_model_folder(SENTENCES, None) / POOLING).is_relative_to(tmp_path)
    assert (sentence_model_folder(SENTENCES, None) / POOLING).exists()


def room(seconds, smoothness=0.9):
    noise = lfilter([1], [1, -smoothness], np.random.default_rng(1).normal(size=seconds * RATE))
    return 0.002 * noise / noise.std()


@pytest.mark.parametrize("smoothness", [0, 0.9, 0.999])
def test_steady_noise_is_not_given_to_whisper_but_speech_in_it_is(smoothness):
    noise = 30 * room(6, smoothness)
    assert not _whisper._may_be_speech(noise)
    assert _whisper._may_be_speech(noise + 4 * np.r_[voice(1), np.zeros(5 * RATE)])


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.exists(), reason="the real recordings are not here")
def test_whisper_hears_no_words_in_a_door_and_keeps_speech_in_noise(tmp_path):
    def heard(sound):
        media = Media(write(tmp_path / "a.wav", sound))
        return [turn.text for turn in _whisper.transcribe(media, ExtractSettings(transcriber=WHISPER))]

    time = np.arange(10 * RATE) / RATE
    assert heard(room(10) * (1 + 50 * np.exp(-8 * np.abs(time - 3)) * (time > 3))) == []
    speech = np.concatenate([piece for _, piece in Media(SHARED / "audio/1001_TIE_SAD_XX.opus").audio()])
    assert "exactly what happened" in heard(room(10) + np.pad(speech, (0, len(time) - len(speech))))[0]
