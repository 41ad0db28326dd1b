"""Nothing trains on a recording that may hold an interviewer until the user has said who speaks."""

import shlex
import shutil
from contextlib import chdir

import av
import numpy as np
import pytest
import yaml
from data.outputs import chosen_params
from media_files import RATE, voice, write
from typer.testing import CliRunner

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli import app
from fairrefuse.config import Params
from fairrefuse.recordings.decoding import lasts_longer
from fairrefuse.recordings.interviewer import speaker_findings
from fairrefuse.recordings.speakers import misspellings, split_by_speaker
from fairrefuse.recordings.turns import Turn
from fairrefuse.sources import open_source
from fairrefuse.steps.check import check_source

IDS = [f"p{number}" for number in range(12)]
ALONE = "voice=null"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Short clips, but for one recording of 20 seconds."""
    monkeypatch.setenv("FAIRREFUSE_WORKERS", "1")
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(IDS):
        write(tmp_path / f"lab/voice/{name}.wav", voice(20 if name == "p3" else 1, 100 + 9 * number))
    rows = [f"{name},{number % 2},{'fm'[number // 2 % 2]}\n" for number, name in enumerate(IDS)]
    (tmp_path / "lab/subjects.csv").write_text("sample_id,label,gender\n" + "".join(rows))
    return tmp_path / "lab"


def write_turns(file, asks="interviewer", answers="participant", last=None):
    rows = [f"{name},0,0.2,{asks}\n{name},0.2,0.7,{answers}\n{name},0.7,1,{answers}\n" for name in IDS]
    extra = f"p3,1,20,{last}\n" if last else ""
    file.write_text("sample_id,start,end,speaker\n" + "".join(rows) + extra)


def stops(folder, **options):
    cohort = open_source(chosen_params(folder, options), labelled=True)
    return {finding.kind: finding for finding in cohort.findings if finding.stops}


def use(study, *words):
    with chdir(study.root):
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    return yaml.safe_load((study.root / "params.yaml").read_text())


def test_a_long_recording_stops_with_a_command_that_runs_and_is_reported(lab, study):
    with pytest.raises(FairReFuseError, match=r"interviewer.*--segments.*--channel.*\(p3\)") as stop:
        use(study, "use", "table", lab)
    program, *words = shlex.split(str(stop.value).splitlines()[-1])
    assert program == "fairrefuse"
    params = use(study, *words)
    assert params["extract"]["voice"]["speaker"] is None
    (override,) = check_source(Params(**params | {"folds": 2}))["overrides"]
    assert override["parameter"] == "extract.voice.speaker"


def test_short_clips_and_unlisted_recordings_pass(lab):
    (lab / "voice/p3.wav").rename(lab / "voice/pilot.wav")
    assert not stops(lab)


def test_a_channel_or_named_segments_settle_it(lab):
    assert not stops(lab, channel=["1"])
    write_turns(lab / "Who When.csv")
    params = chosen_params(lab, {"segments": ["Who When.csv"]})
    assert (params.modalities, params.extract["voice"].segments) == (["voice", "turns"], "Who When.csv")
    assert not stops(lab, segments=["Who When.csv"])


def test_the_command_leaves_a_segmented_modality_and_the_users_own_alone(lab, study):
    write(lab / "talk/p3.wav", voice(20))
    write(lab / "talk/p4.wav", voice(1))
    write_turns(lab / "talk_segments.csv")
    assert stops(lab)["whole_recordings"].settings == {"speaker": [ALONE]}
    use(study, "use", "table", lab, "--speaker", ALONE)
    study.set({"extract.own": {"folder": "voice", "rate": 3}, "modalities": ["talk", "own"]})
    params = use(study, "use", "table", lab, "--speaker", "own=null")
    assert params["extract"]["own"] == {"folder": "voice", "rate": 3, "speaker": None}
    assert (params["extract"]["talk"]["speaker"], params["modalities"]) == ("participant", ["talk", "own"])


@pytest.mark.parametrize(
    ("speakers", "kind", "added", "seconds"),
    [
        ({"asks": "Dr Who", "answers": "Patient"}, "unknown_speaker", "Patient", (0.2, 1)),
        ({"asks": "SPEAKER_00", "answers": "SPEAKER_01"}, "unknown_speaker", "speaks-most", (0.2, 1)),
        ({"last": "particpant"}, "misspelt_speaker", "particpant", (0.2, 20)),
        ({"last": "Participant."}, None, None, (0.2, 20)),
        ({"last": "partner"}, None, None, (0.2, 1)),
    ],
)
def test_a_speaker_is_matched_or_stops_the_run(lab, speakers, kind, added, seconds):
    write_turns(lab / "segments.csv", **speakers)
    found, options = stops(lab), {}
    assert list(found) == ([kind] if kind else [])
    if kind:
        options = found[kind].settings
        assert options == {
            "speaker": [f"{name}={who}" for name in ("voice", "turns") for who in ("participant", added)]
        }
    cohort = open_source(chosen_params(lab, options), labelled=True)
    assert not any(finding.stops for finding in cohort.findings)
    assert cohort.extractions["voice"].inputs["p3"]().segments == (seconds,)


def test_the_interviewer_is_never_the_one_who_speaks_most():
    turns = [Turn("", 0, 9, "Interviewer"), Turn("", 9, 10, "B"), Turn("", 10, 12, "C")]
    assert split_by_speaker(turns, "speaks-most", "p1", "")[0] == turns[2:]


def test_numbered_speakers_are_no_misspellings():
    assert not misspellings(
        ["SPEAKER_01", "Speaker B", "Interviewer"], ["SPEAKER_00", "Speaker A", "Interviewee"]
    )


@pytest.mark.parametrize(
    ("name", "text", "stopped"),
    [
        ("p1.txt", "How do you sleep? Badly. " * 12, True),
        ("p1.txt", "I sleep badly.", False),
        (
            "p1.txt",
            "Interviewer: How do you sleep?\nParticipant: Badly, most nights of the week.\n" * 12,
            False,
        ),
        ("p1.csv", "start,end,text\n0,2,Well?\n30,32,Bad.\n", True),
    ],
)
def test_a_long_transcript_must_name_its_speakers(lab, name, text, stopped):
    (lab / "words").mkdir()
    (lab / "words" / name).write_text(text)
    data = {"source": "table", "path": lab}
    params = Params(data=data, modalities=["words"], extract={"words": {"extractor": "text"}})
    assert any(finding.stops for finding in open_source(params, labelled=True).findings) == stopped


def test_a_channel_does_not_say_whose_face_is_shown(lab):
    for name in ("p2", "p3"):
        write(
            lab / f"talk/{name}.mp4", voice(20), pictures=[np.zeros((32, 32, 3), np.uint8)] * 2, times=[0, 19]
        )
    assert stops(lab, channel=["1"])["whole_recordings"].settings == {"speaker": ["talk_face=null"]}


def test_new_peoples_interviews_stop_a_model_of_clips(lab):
    params = chosen_params(lab, {})
    cohort = open_source(params, labelled=False)
    (stop,) = speaker_findings(cohort.extractions, cohort.subjects)
    assert (stop.stops, stop.samples, stop.settings) == (True, ("p3",), {})


def test_a_browsers_recording_without_a_duration_is_timed(tmp_path):
    file = tmp_path / "a.webm"
    with av.open(str(file), "w", options={"live": "1"}) as container:
        stream = container.add_stream("libopus", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(voice(4)[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    assert (lasts_longer(file, 3), lasts_longer(file, 5)) == (True, False)


def ingested(study, *words):
    use(study, "use", "table", *words)
    study.set({"folds": 2}).run_stages(last="ingest")
    return study.json("data/findings.json")


def test_numbered_speakers_stop_the_run_with_a_command_but_not_init(lab, study, capsys):
    write_turns(lab / "segments.csv", "SPEAKER_00", "SPEAKER_01")
    with pytest.raises(SystemExit):
        ingested(study, lab)
    program, *words = shlex.split(capsys.readouterr().err.splitlines()[-1])
    for folder in ("plan", "extracted"):  # DVC would have recorded them as its own
        shutil.rmtree(study.root / "data" / folder)
    assert (program, use(study, *words)["modalities"]) == ("fairrefuse", ["voice", "turns"])
    talk = study.run_stages(last="ingest").table("data/features/turns.parquet")
    assert talk["talk_share"].tolist() == pytest.approx([0.8] * 12)


def test_a_share_of_talk_that_tells_the_interviewers_habits_is_set_aside(lab, study):
    rows = [
        f"{name},{-2 * (number % 2) - number / 50},0.2,doctor\n"
        f"{name},0.2,{0.5 + number * 7 % 12 / 30},patient\n"
        for number, name in enumerate(IDS)
    ]
    (lab / "who.csv").write_text("sample_id,start,end,speaker\n" + "".join(rows))
    findings = ingested(study, lab, "--segments", "who.csv", "--speaker", "patient")["findings"]
    assert "interviewer_talk" in [finding["kind"] for finding in findings]
    talk = study.table("data/features/turns.parquet")
    assert ("talk_share" in talk, "turn_seconds" in talk) == (False, True)


def test_stretches_of_one_file_are_samples_of_one_person(lab, study):
    rows = [
        f"voice/{name}.wav,{start},{start + 0.5},{number % 2},{'fm'[number // 2 % 2]}\n"
        for number, name in enumerate(IDS)
        for start in (0, 0.5)
    ]
    (lab / "subjects.csv").write_text("file,start,end,label,gender\n" + "".join(rows))
    ingested(study, lab)
    samples = study.table("data/samples.parquet")
    assert (len(samples), samples["person_id"].nunique(), "start" in samples) == (24, 12, False)
    assert study.table("data/features/voice.parquet").groupby("sample_id").size().max() == 5


def test_a_dated_label_hears_only_the_recordings_of_its_window(lab, study):
    shutil.rmtree(lab / "voice")
    rows = []
    for number, name in enumerate(IDS):
        for week, moment in enumerate(["2024-03-01_0930", "2024-03-08", "20240315T0930"]):
            write(lab / f"voice/{name}/{moment}.wav", voice(0.6, (110 + number) * 2**week / 1.5**week))
        rows += [f"{name},2024-03-{day},{(number + day) % 2},{'fm'[number // 2 % 2]}\n" for day in (11, 18)]
    (lab / "subjects.csv").write_text("person_id,date,label,gender\n" + "".join(rows))
    ingested(study, lab, "--label-time", "date", "--window", "7d")
    pitch = study.table("data/features/voice.parquet").groupby("sample_id")["pitch"].mean()
    assert pitch[["p0@2024-03-11", "p0@2024-03-18"]].tolist() == pytest.approx([29, 34], abs=1)
