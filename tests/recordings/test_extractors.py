"""The contract of every extractor, and what is particular to the face and the pretrained ones."""

import importlib.metadata
import shutil
from contextlib import chdir

import numpy as np
import pytest
from manual import blocks, saved_as
from media_files import RATE, SENTENCES, SHARED, WHISPER, extraction, portrait, table, voice, write
from PIL import Image

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.recordings.pretrained import model_folder

MODELS = {"speech_embedding": {"model": WHISPER}, "text": {"model": SENTENCES}}
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the real recordings are not here")


def write_sample(folder, name, reads, *, interviewer=0, participant=0):
    """Three seconds, of which the second is the interviewer's."""
    if reads == "text":
        words = [
            ["I sleep badly.", "I feel fine."][participant],
            ["Why?", "Since when?"][interviewer],
            "Yes.",
        ]
        rows = "".join(f"{second},{second + 1},{text}\n" for second, text in enumerate(words))
        folder.mkdir(exist_ok=True)
        return (folder / f"{name}.csv").write_text(f"start,end,text\n{rows}")
    if reads == "audio":
        pitches = (120 + 90 * participant, 300 + 50 * interviewer, 130)
        return write(folder / f"{name}.wav", np.concatenate([voice(1, hertz) for hertz in pitches]))
    face = portrait()
    pictures = [face[:, ::-1] if participant else face, face // (1 + interviewer), face]
    return write(folder / f"{name}.mp4", pictures=pictures, times=[0, 1, 2])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in MODELS))
        for name in [*registry.entries("extractors"), "crossings"]
        if name != "turns"  # it measures the interviewer too, and test_annotations.py covers it
    ],
)
def test_the_contract(tmp_path, name):
    (example,) = (code for _, code in blocks("docs/extending.md") if "extractors/" in (saved_as(code) or ""))
    (tmp_path / "plugins/extractors").mkdir(parents=True)
    (tmp_path / saved_as(example)).write_text(example)
    (tmp_path / "segments.csv").write_text(
        "id,start,end\n" + "".join(f"{it},0,1\n{it},2,3\n" for it in "abcd")
    )
    settings = {"extractor": name, "rate": 1, "segments": "segments.csv", **MODELS.get(name, {})}
    with chdir(tmp_path):
        reads = registry.load("extractors", name).READS
        write_sample(tmp_path / "voice", "c", reads)
        alone = extraction(tmp_path, **settings).read("c")
        write_sample(tmp_path / "voice", "a", reads, participant=1)
        write_sample(tmp_path / "voice", "b", reads, interviewer=1)
        (tmp_path / "voice" / f"d{next((tmp_path / 'voice').iterdir()).suffix}").write_text("?")
        together = extraction(tmp_path, tmp_path / "cache", **settings)
    assert alone.times.tolist() == [0, 2]
    assert alone.values.dtype == np.float32
    assert np.isfinite(alone.values).all()
    assert table(together.read("c")).equals(table(alone)), "it depends on the other files"
    assert table(together.read("b")).equals(table(alone)), "it depends on the interviewer"
    assert not np.allclose(together.read("a").values[0], alone.values[0], atol=1e-3)
    assert together.files["error"].dropna().index.tolist() == ["d"]


def test_a_missing_library_gives_the_install_command(tmp_path, monkeypatch):
    write(tmp_path / "voice/a.wav", voice())
    version = importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda it: version(it.replace("opensmile", "absent")))
    with pytest.raises(FairReFuseError, match=r"pip install 'fairrefuse\[egemaps\]'"):
        extraction(tmp_path, extractor="egemaps")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extractor": "speech_embedding"}, "`extract.voice.model` must name a model"),
        ({"extractor": "speech_embedding", "model": "./absent"}, "folder ./absent does not exist"),
        ({"extractor": "text", "model": SENTENCES}, "name a model in its `transcriber`"),
        ({"model": WHISPER}, "`extract.voice.model` does not apply"),
        ({"extractor": "face", "channel": 1}, "`extract.voice.channel` does not apply"),
        ({"folder": "absent"}, "absent does not exist"),
        ({"segments": "absent.csv"}, "absent.csv is missing"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, message):
    write(tmp_path / "voice/a.wav", voice())
    with pytest.raises(FairReFuseError, match=message):
        extraction(tmp_path, **settings)


def test_egemaps_is_what_opensmile_gives(tmp_path):
    import opensmile

    file = write(tmp_path / "voice/a.wav", voice())
    expected = opensmile.Smile("eGeMAPSv02", opensmile.FeatureLevel.LowLevelDescriptors).process_file(
        str(file)
    )
    found = table(extraction(tmp_path, extractor="egemaps", rate=100).read("a"))
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def placed(face, *, scale=1.0, at=(0, 0), degrees=0, size=(640, 640)):
    picture = Image.fromarray(face).rotate(degrees, Image.BICUBIC)
    canvas = Image.new("RGB", size, "grey")
    canvas.paste(picture.resize((round(scale * picture.width), round(scale * picture.height))), at)
    return np.asarray(canvas)


def test_a_face_is_described_apart_from_its_place_size_and_tilt(tmp_path):
    face, nobody = portrait(), np.full((640, 640, 3), 128, np.uint8)
    pictures = [
        placed(face, scale=2),
        placed(face, scale=1.2, at=(300, 200)),
        placed(face, scale=2, degrees=20),
        nobody,
    ]
    write(tmp_path / "voice/near.mp4", pictures=pictures)
    write(tmp_path / "voice/far.mp4", pictures=[placed(face, scale=0.7, at=(900, 300), size=(1280, 720))])
    write(tmp_path / "voice/nobody.mp4", pictures=[nobody])
    two = np.hstack(
        [placed(face, scale=1.6, size=(420, 640)), placed(face, scale=2, degrees=20, size=(520, 640))]
    )
    write(tmp_path / "voice/two.mp4", pictures=[two])
    found = extraction(tmp_path, extractor="face", rate=5)
    near = table(found.read("near"))
    for other in (near.iloc[1], near.iloc[2], table(found.read("far")).iloc[0]):
        assert (other - near.iloc[0])[3:].abs().mean() < 0.02  # of the distance between the eyes
    assert near["head_roll"].diff(2).iloc[2] == pytest.approx(-20, abs=2)
    assert near.iloc[3].isna().all()
    assert found.files["face_share"].to_dict() == {"far": 1, "near": 0.75, "nobody": 0, "two": 1}
    assert "shows no face" in found.files["error"]["nobody"]
    assert "several faces" in found.files["notes"]["two"][0]
    assert table(found.read("two"))["head_roll"].iloc[0] == pytest.approx(near["head_roll"].iloc[2], abs=3)


@needs_shared
@pytest.mark.slow
def test_every_real_video_gives_a_voice_and_a_face():
    voices, faces = (extraction(SHARED, folder="video", extractor=name).files for name in ("voice", "face"))
    assert voices["error"].isna().sum() == faces["error"].isna().sum() == 16
    assert faces["face_share"].min() == 1


@pytest.mark.slow
def test_whispers_layer_is_the_one_that_transformers_computes(tmp_path):
    import torch

    from fairrefuse.recordings.extractors import _models, speech_embedding

    model, prepare = _models.load(WHISPER, None, "AutoModel", "AutoFeatureExtractor")
    inputs = prepare(voice(30), sampling_rate=RATE, return_tensors="pt")
    with torch.inference_mode():
        expected = model.encoder(inputs["input_features"], output_hidden_states=True).hidden_states[2]
        torch.testing.assert_close(speech_embedding._whisper_states(model, inputs, 2), expected)


@pytest.mark.slow
def test_a_model_is_pinned_works_offline_and_may_be_a_folder(tmp_path, monkeypatch):
    import httpx2 as http

    write(tmp_path / "voice/a.wav", voice())
    folder = shutil.copytree(model_folder(WHISPER, None), tmp_path / "model")
    monkeypatch.setattr(http.Client, "send", lambda *_, **__: pytest.fail("the network was used"))
    from_hub = extraction(tmp_path, extractor="speech_embedding", model=WHISPER)
    assert len(from_hub.settings.revision) == 40
    local = extraction(tmp_path, extractor="speech_embedding", model=str(folder))
    assert table(local.read("a")).equals(table(from_hub.read("a")))
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    with pytest.raises(FairReFuseError, match=f"not {local.settings.revision}"):
        extraction(tmp_path, **local.settings.model_dump())


@needs_shared
@pytest.mark.slow
def test_whisper_hears_only_the_participant_and_runs_once(tmp_path):
    from fairrefuse.recordings.media import Media

    question, answer = (
        np.concatenate([samples for _, samples in Media(SHARED / f"audio/{name}.opus").audio()])
        for name in ("1001_IEO_ANG_MD", "1001_TIE_SAD_XX")
    )
    write(tmp_path / "voice/a.wav", np.concatenate([question, answer]))
    edges = len(question) / RATE, (len(question) + len(answer)) / RATE
    (tmp_path / "segments.csv").write_text("sample_id,start,end\na,{},{}\n".format(*edges))
    settings = {"extractor": "text", "model": SENTENCES, "transcriber": WHISPER, "segments": "segments.csv"}
    found = extraction(tmp_path, tmp_path / "cache", **settings, language="en")
    ((turn,),) = found.transcripts.values()
    assert "exactly what happened" in turn.text
    assert "clock" not in turn.text
    assert (turn.start, turn.end) == pytest.approx(edges)
    extraction(tmp_path, tmp_path / "cache", **settings, language="en", rate=2)
    assert len(list((tmp_path / "cache").rglob("*.safetensors"))) == 3  # one transcript, and two embeddings


@pytest.mark.slow
def test_similar_sentences_lie_close_and_a_long_one_is_not_cut(tmp_path):
    (tmp_path / "voice").mkdir()
    (tmp_path / "voice/a.txt").write_text("I cannot sleep at night. I have insomnia.\nThe bus was late")
    (tmp_path / "voice/long.txt").write_text("and then " * 500)
    found = extraction(tmp_path, extractor="text", model=SENTENCES)
    sleep, insomnia, bus = found.read("a").values
    assert sleep @ insomnia > 0.6 > 0.3 > sleep @ bus
    assert found.files["words"].tolist() == [12, 1000]
    assert len(found.read("long").values) > 10
    with pytest.raises(FairReFuseError, match="not a text encoder"):
        extraction(tmp_path, extractor="text", model=WHISPER)
