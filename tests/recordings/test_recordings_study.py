"""From a folder of recordings to a study, its cache, its checks and its predictions."""

import json
import re
import shutil
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from data.builders import PEOPLE, write_files
from data.corpora import DOWNLOADS
from data.outputs import chosen_params
from manual import blocks
from media_files import SENTENCES, SHARED, WHISPER, extraction, portrait, table, voice, write, write_voices
from studies import TINY, Study, wait_until

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.recordings import extraction as extraction_module
from fairrefuse.recordings.modalities import with_extractions
from fairrefuse.recordings.presets import recordings_preset
from fairrefuse.steps.check import check_source
from fairrefuse.steps.predict import predict_files
from fairrefuse.study.use import use_source

TURNS = "start,end,speaker\n0,1,participant\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["Read Aloud/a.wav"], {"read_aloud": ("voice", "Read Aloud")}),
        (["talk/a.mp4"], {"talk_voice": ("voice", "talk"), "talk_face": ("face", "talk")}),
        (["talk/mute.mp4"], {"talk": ("face", "talk")}),
        (["a.wav"], {"voice": ("voice", ".")}),
        (["patients/a.wav", "controls/b.wav"], {"voice": ("voice", ".")}),
        ([f"p{number}/audio.wav" for number in range(9)], {"voice": ("voice", ".")}),
        (["read/a.wav", "free/a.wav"], {"read": ("voice", "read"), "free": ("voice", "free")}),
        ([*(f"voice/{number}.wav" for number in range(11)), "old/1.wav"], {"voice": ("voice", "voice")}),
        (["openface/a.mp4", "openface/a.npy"], {}),
        (["voice/a.wav", "segments.csv"], {"voice": ("voice", "voice", "segments.csv")}),
        (["voice/a.wav", "Transcripts/a.csv"], {"voice": ("voice", "voice", "Transcripts")}),
        (["voice/a.wav", "voice/a.csv"], {"voice": ("voice", "voice", "voice")}),
    ],
)
def test_init_finds_the_modalities_of_a_folder(tmp_path, files, expected):
    for file in map(tmp_path.joinpath, files):
        file.parent.mkdir(exist_ok=True)
        if file.suffix in (".csv", ".npy"):
            file.write_text(TURNS)
        else:
            pictures = [np.zeros((32, 32, 3), np.uint8)] * (file.suffix == ".mp4")
            write(file, None if "mute" in file.name else voice(0.1), pictures=pictures)
    found = recordings_preset(tmp_path)
    keys = ("extractor", "folder", "segments")
    assert {name: tuple(it[key] for key in keys if key in it) for name, it in found.items()} == expected


@pytest.mark.parametrize(("seconds", "rate"), [(3, 10), (100, 2), (400, 1)])
def test_longer_recordings_get_fewer_frames_a_second(tmp_path, seconds, rate):
    write(tmp_path / "voice/a.wav", np.zeros(16_000 * seconds))
    assert recordings_preset(tmp_path)["voice"]["rate"] == rate


def test_only_new_content_or_new_settings_are_extracted(tmp_path):
    data, cache = write_voices(tmp_path / "data", people=3), tmp_path / "cache"
    first = extraction(data, cache)
    assert (first.extracted, extraction(data, cache).extracted) == (3, 0)
    (data / "voice/p00.wav").rename(data / "voice/renamed.wav")
    assert extraction(data, cache).extracted == 0
    write(data / "voice/new.wav", voice())
    assert extraction(data, cache).extracted == 1
    before = table(first.read("p01"))
    write(data / "voice/p01.wav", voice(1.5, hertz=300))  # the same size
    changed = extraction(data, cache)
    assert changed.extracted == 1
    assert not table(changed.read("p01")).equals(before)
    for entry in cache.rglob("*.*"):
        entry.write_bytes(entry.read_bytes()[:20])
    assert extraction(data, cache).extracted == 4
    assert extraction(data, cache, rate=2).extracted == 4


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    data, run_batch, batches = write_voices(tmp_path / "data", people=20), extraction_module.run_batch, []

    def stop_at_the_second(*arguments):
        batches.append(arguments)
        return run_batch(*arguments) if len(batches) != 2 else sys.exit()

    monkeypatch.setenv("FAIRREFUSE_WORKERS", "1")
    monkeypatch.setattr(extraction_module, "run_batch", stop_at_the_second)
    with pytest.raises(SystemExit):
        extraction(data, tmp_path / "cache")
    assert extraction(data, tmp_path / "cache").extracted == 4


@pytest.fixture(autouse=True)
def one_worker_outside_the_repository(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRREFUSE_WORKERS", "1")
    monkeypatch.chdir(tmp_path)


def checked(folder, accept=()):
    params = chosen_params(folder, {"accept": list(accept)})
    found = check_source(params.model_copy(update={"folds": 2}))
    kinds = ("recording_predicts_label", "extraction_gap")
    return found, [it["message"] for it in found["findings"] if it["kind"] in kinds and it["warning"]]


def hiss(sound):
    return sound + np.random.default_rng(len(sound)).normal(0, 0.003, len(sound))


@pytest.mark.parametrize(
    ("device", "flagged"),
    [
        (lambda sound: (sound, {}), None),
        (lambda sound: (sound, {"rate": 44_100}), "sampling rate"),
        (lambda sound: (sound, {"suffix": "mp3"}), "codec"),
        (lambda sound: (hiss(sound), {}), "noise level"),
        (lambda sound: ((sound * 8).clip(-1, 1), {}), "share of clipped samples"),
    ],
)
def test_a_device_that_differs_between_labels_stops_the_run(tmp_path, device, flagged):
    folder = write_voices(
        tmp_path / "data", people=24, device=lambda label, _, it: device(it) if label else (it, {})
    )
    if not flagged:
        assert not checked(folder)[1]
        return
    with pytest.raises(
        FairReFuseError, match=f"the {flagged} alone predicts the label.*device_predicts_label"
    ):
        checked(folder)
    if flagged == "codec":
        overrides = checked(folder, ["device_predicts_label"])[0]["overrides"]
        assert {override["kind"] for override in overrides} == {"device_predicts_label"}


def test_voices_that_contradict_the_gender_coding_stop_the_run(tmp_path):
    subjects = write_voices(tmp_path / "data", people=24, seconds=0.7) / "subjects.csv"
    pd.read_csv(subjects).replace({"female": "male", "male": "female"}).to_csv(subjects, index=False)
    with pytest.raises(FairReFuseError, match="gender coding looks reversed"):
        checked(subjects.parent)


def test_segments_beyond_a_recordings_end_stop_the_run(tmp_path):
    folder = write_voices(tmp_path / "data", people=12, seconds=0.7)
    (folder / "segments.csv").write_text("id,start,end\n" + "".join(f"p{n:02d},0,700\n" for n in range(12)))
    with pytest.raises(FairReFuseError, match=r"ends before its last segment.*times in seconds"):
        checked(folder)


def test_the_quality_table_describes_no_small_group_even_by_subtraction(tmp_path):
    subjects = write_voices(tmp_path / "data", people=28, seconds=0.7) / "subjects.csv"
    people = pd.read_csv(subjects)
    people.loc[[0, 1], "gender"] = "diverse"
    people.to_csv(subjects, index=False)
    (quality,) = (it for it in checked(subjects.parent)[0]["tables"] if it["title"].startswith("Quality"))
    assert {"diverse", "female", "male"} & set(quality["columns"]) == {"male"}


def test_extraction_that_fails_for_one_group_is_flagged_and_counted(tmp_path):
    folder = write_voices(tmp_path / "data", people=60)
    for number in [number for number in range(28) if number // 2 % 2]:
        (folder / f"voice/p{number:02d}.wav").write_text("damaged")
    findings, (message,) = checked(folder)
    assert "voice fails more where gender is male: 47% of files are unusable, against 0%" in message
    (quality,) = (it for it in findings["tables"] if it["title"].startswith("Quality of voice"))
    rows = pd.DataFrame(quality["rows"], columns=quality["columns"]).set_index(quality["columns"][0])
    assert rows["male"][["files", "unusable files", "duration, seconds"]].tolist() == [30, 14, 1.5]
    assert rows["depressed"][["files", "unusable files", "codec"]].tolist() == [30, 7, "pcm_s16le"]
    assert rows["depressed"]["noise level, dB"] == pytest.approx(-60, abs=2)
    assert not re.search(r"p\d\d", json.dumps(quality))


@pytest.mark.slow
def test_faces_that_are_lost_in_one_group_are_flagged(tmp_path):
    face = portrait()
    rows = [(f"p{number}", number % 2, ("female", "male")[number // 2 % 2]) for number in range(24)]
    for name, _, gender in rows:
        write(tmp_path / f"data/talk/{name}.mp4", pictures=[face, face if gender == "female" else face * 0])
    pd.DataFrame(rows, columns=["sample_id", "label", "gender"]).to_csv("data/subjects.csv", index=False)
    (message,) = checked(tmp_path / "data")[1]
    assert "where gender is male: 50% of frames have no face, against 0%" in message


PLUGIN = """
import numpy as np
from fairrefuse.plugin import Recording
from fairrefuse.plugin import Section

READS = "audio"

class Parameters(Section):
    power: int = 1

def extract(media, settings):
    samples = np.concatenate([piece for _, piece in media.audio()])
    return Recording(("size",), np.abs(samples).mean(keepdims=True)[None] ** parameters.power)
"""


@pytest.fixture
def trained(study, tmp_path):
    data = write_voices(tmp_path / "data")
    (study.root / "plugins/extractors").mkdir()
    (study.root / "plugins/extractors/size.py").write_text(PLUGIN)
    with chdir(study.root):
        use_source("table", data)
    study.set({"extract.size": {"extractor": "size", "folder": "voice"}, "modalities": ["voice", "size"]})
    study.set({"plugins.extractors": {"size": {"power": 2}}, "folds": 0, "seeds": [0]})
    return study.run_stages(last="export"), data


def test_the_model_scores_recordings_as_its_study_did(trained, tmp_path, capsys):
    study, data = trained
    capsys.readouterr()
    shutil.copytree(data / "voice", tmp_path / "new")  # with no subjects.csv, and no folder `voice`
    cached = set((study.root / ".fairrefuse").rglob("*"))
    with chdir(study.root):
        scores = predict_files(study.root / "data/model", tmp_path / "new").set_index("sample_id")["score"]
    assert set((study.root / ".fairrefuse").rglob("*")) == cached
    stored = study.json("data/model/model.json")
    own = study.table("data/predictions.parquet").query(f"method == {stored['method']!r} and split == 'test'")
    np.testing.assert_allclose(scores[own["sample_id"]], own["score"], atol=1e-5)
    assert stored["settings"]["extract"]["voice"]["rate"] == 10
    assert "warning" not in capsys.readouterr().err
    with pytest.raises(FairReFuseError, match=r"extractors/size\.py is missing"):
        predict_files(study.root / "data/model", data)


def test_use_forgets_the_extractors_of_the_source_before(study, tmp_path):
    with chdir(study.root):
        assert list(use_source("table", write_voices(tmp_path / "data", people=8)).extract) == ["voice"]
        assert use_source("simulated", None).extract == {}


@pytest.mark.slow
def test_the_readmes_path_from_recordings(tmp_path):
    (commands,) = (code for _, code in blocks("README.md") if "my-recordings" in code and "init" in code)
    data = write_voices(tmp_path / "my-recordings", people=60)
    (data / "voice/p00.wav").write_text("damaged")
    write(tmp_path / "new-recordings/someone.mp3", voice(lively=0.5))
    (tmp_path / "fairrefuse").mkdir()
    output = Study(tmp_path / "fairrefuse").run("bash", "-ec", commands, FAIRREFUSE_WORKERS="2")
    (root,) = (file.parent for file in tmp_path.glob("*/dvc.lock"))
    study = Study(root)
    assert "p00.wav cannot be decoded" in output
    assert "Quality of voice" in (root / "reports/report.html").read_text()
    assert study.json("metrics/performance.json")["fairrefuse_plus"]["auc"] > 0.8
    assert pd.read_csv(root / "scores.csv")["sample_id"].tolist() == ["someone"]
    assert not re.search("voice|extracted", study.run("git", "status", "--porcelain", "--untracked-files"))
    assert study.repro() == set()
    write(data / "voice/p00.wav", voice())
    assert "60 files, 1 newly extracted, 0 unusable" in study.dvc("repro", "ingest")


@pytest.mark.slow
def test_processes_and_a_cluster_give_the_same_bytes(study, tmp_path):
    with chdir(study.root):
        use_source("table", write_voices(tmp_path / "data"))

    def extracted(**environment):
        shutil.rmtree(study.root / ".fairrefuse/extracted", ignore_errors=True)
        study.run("sh", "stages/run", "extract", "voice", **environment)
        return {file.name: file.read_bytes() for file in study.root.glob(".fairrefuse/extracted/*/*")}

    expected, file = extracted(FAIRREFUSE_WORKERS="1"), tmp_path / "scheduler.json"
    assert len(expected) == 40
    assert extracted(FAIRREFUSE_WORKERS="2") == expected
    shared = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
    dask, found = (sys.executable, "-m", "dask"), ("--scheduler-file", file)
    with (
        study.start(*dask, "scheduler", *shared, *found, "--port", "0"),
        study.start(*dask, "worker", *shared, *found, "--no-nanny", "--nthreads", "2", PYTHONPATH="src"),
    ):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        assert extracted(FAIRREFUSE_SCHEDULER=json.loads(file.read_text())["address"]) == expected


@pytest.mark.slow
def test_the_model_stores_the_revision_that_was_used(study, tmp_path):
    with chdir(study.root):
        use_source("table", write_voices(tmp_path / "data"))
    study.set(
        {
            "extract.voice.extractor": "speech_embedding",
            "extract.voice.model": WHISPER,
            "folds": 0,
            "seeds": [0],
        }
    )
    stored = study.run_stages(last="export").json("data/model/model.json")["settings"]["extract"]["voice"]
    assert re.fullmatch("[0-9a-f]{40}", stored["revision"])
    assert study.json("data/findings.json")["extractors"]["voice"]["revision"] == stored["revision"]
    assert len(predict_files(study.root / "data/model", tmp_path / "data")) == 40


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.exists(), reason="the real recordings are not here")
def test_real_speech_scores_alike_in_every_format(study, tmp_path):
    from fairrefuse.recordings.media import Media

    clips = pd.read_csv(SHARED / "clips.csv", dtype=str).iloc[::5]
    (tmp_path / "data/voice").mkdir(parents=True)
    for file in clips["audio"]:
        shutil.copy(SHARED / file, tmp_path / "data/voice")
    subjects = clips.set_axis(["sample_id", "person_id", "gender", "label", *clips.columns[4:]], axis=1)
    subjects.iloc[:, :4].to_csv(tmp_path / "data/subjects.csv", index=False)
    with chdir(study.root):
        use_source("table", tmp_path / "data")
    model = study.set({"folds": 0, "seeds": [0], "epochs": 10}).run_stages(last="export").root / "data/model"
    for number, file in enumerate(sorted((SHARED / "audio").iterdir())[1::100]):
        sound = np.concatenate([samples for _, samples in Media(file).audio()])
        write(tmp_path / f"new/{number}-wav.wav", sound)
        write(tmp_path / f"new/{number}-flac.flac", sound)
        write(tmp_path / f"new/{number}-stereo.wav", np.stack([sound, sound]) / 2**0.5)  # as FFmpeg makes it
        write(tmp_path / f"new/{number}-cd.wav", sound, rate=44_100)
    scores = predict_files(model, tmp_path / "new")
    assert scores["score"].std() > 0.1
    assert scores["score"].groupby(scores["sample_id"].str.split("-").str[0]).agg(np.ptp).max() < 0.05
    assert predict_files(model, SHARED / "mp3")["score"].count() == 2


def test_whatever_is_left_unread_is_a_warning(tmp_path):
    folder = write_voices(tmp_path / "data", people=12)
    write(folder / "old/p00.wav", voice(0.5))
    (folder / "transcripts").mkdir()
    (folder / "transcripts/p00.txt").write_text("I sleep badly.")
    warnings = " ".join(it["message"] for it in checked(folder)[0]["findings"] if it["warning"])
    assert "old/ is not used: no modality reads these recordings" in warnings
    assert "transcripts/ is not used: transcripts need the `text` extractor" in warnings


def test_a_folder_of_transcripts_asks_for_a_model_and_downloads_nothing(study, tmp_path, capsys):
    folder = write_voices(tmp_path / "data", people=8, seconds=0.1)
    shutil.rmtree(folder / "voice")
    (folder / "transcripts").mkdir()
    (folder / "transcripts/p00.csv").write_text("speaker,text\nparticipant,I sleep badly.\n")
    with chdir(study.root):
        assert use_source("table", folder).modalities == ["text"]
    with pytest.raises(SystemExit, match="2"):
        study.stage("extract", "text")
    assert "`extract.text.model` must name a model" in capsys.readouterr().err


def test_a_source_of_features_takes_an_extracted_modality_beside_its_own(tmp_path):
    write(tmp_path / "voice/1.wav", voice())
    (tmp_path / "voice/2.wav").touch()
    subjects = pd.DataFrame({"sample_id": ["01", "02"]})
    params = Params(modalities=["labs", "voice"], data={"path": tmp_path}, extract={"voice": {}})

    def open_cohort(params):
        assert params.modalities == ["labs"]
        return Cohort(subjects, lambda _: {"labs": Recording(("iron",), np.ones((1, 1)))})

    cohort = with_extractions(open_cohort, params, new_people=False)
    first, second = cohort.read("01"), cohort.read("02")
    assert (first["labs"].features, len(first["voice"].times)) == (("iron",), 2)
    assert second["labs"].features == ("iron",)
    assert "2.wav is empty" in str(second["voice"])


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["voice/a.wav", "old/b.wav"], ["a"]),
        (["Audio/a.wav"], ["a"]),
        (["monday/a.wav", "tuesday/b.wav"], ["a", "b"]),
        (["reading/a.wav", "interview/a.wav"], []),
    ],
)
def test_new_peoples_recordings_are_found_unless_their_place_is_ambiguous(tmp_path, files, found):
    for file in files:
        write(tmp_path / file, voice(0.1))
    params = Params(data={"source": "table", "path": tmp_path}, extract={"voice": {}})
    assert list(extraction_module.Extraction("voice", params, None, new_people=True).inputs) == found


@pytest.mark.slow
@pytest.mark.parametrize("source", ["daic-woz", "e-daic"])
def test_an_interview_corpus_gets_a_text_modality_from_its_archives(study, tmp_path, source):
    download = write_files(tmp_path / "download", DOWNLOADS[source]())
    use_source(source, download, params_file=study.root / "params.yaml")
    study.set(TINY | {"train.threads": 1, "modalities": ["audio", "text"]})
    text = {"extractor": "text", "model": SENTENCES} | ({"speaker": None} if source == "e-daic" else {})
    study.set({"extract": {"text": text}}).run_stages(last="export")
    assert study.table("data/features/text.parquet").shape == (PEOPLE, 2 + 384)
    assert pd.read_csv(study.root / "data/extracted/text/files.csv")["words"].tolist() == [1] * PEOPLE
    assert predict_files(study.root / "data/model", download)["text_probability"].count() == PEOPLE
