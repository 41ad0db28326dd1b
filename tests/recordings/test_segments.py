"""The participant's turns, from transcripts and tables as people save them."""

import zipfile

import numpy as np
import pytest
from media_files import extraction, voice, write

from fairrefuse.config import ExtractSettings, ReadingSettings
from fairrefuse.recordings.inputs import by_sample_id, folder_inputs
from fairrefuse.recordings.turns import segments_of
from fairrefuse.sources.corpora.recordings import corpus_inputs

TRANSCRIPTS = {
    "a.csv": "start,end,speaker,text\n0,1.5,Doctor,Well?\n"
    '1,2.5,Participant,"Bad, at 3:00."\n3,4,participant,Yes\n',
    "b.csv": "Interview 2\r\n\r\nSpeaker;Start Time;End Time;Text\r\nDoctor;0;1,5;Well?\r\n;;;\r\n"
    "PARTICIPANT;1;2,5;Bad, at 3:00.\r\nPARTICIPANT;3;4;Yes\r\n",
    "c.tsv": 'start_time\tstop_time\tspeaker\tvalue\n0:00\t0:01.5\tEllie\t"Well?\n'
    "0:01\t00:00:02.500\tC\tBad, at 3:00.\n0:03\t0:04\tC\tYes\n",
    "d.srt": "1\n00:00:00,000 --> 00:00:01,500\nDoctor: Well?\n\n2\n00:00:01,000 --> 00:00:02,500\n"
    "Participant: Bad,\nat 3:00.\n\n3\n00:00:03,000 --> 00:00:04,000\nYes\n",
    "e.vtt": "\ufeffWEBVTT\n\n00:00.000 --> 00:01.500\n<v Doctor>Well?</v>\n\n"
    "00:01.000 --> 00:02.500 align:start\n"
    "<v Participant>Bad, at <i>3:00</i>.\n\n00:03.000 --> 00:04.000\n<v Participant>Yes\n",
}


def inputs(data, place, reads, **settings):
    return folder_inputs(data, data / place, ExtractSettings(**settings), reads, ReadingSettings())


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_every_form_of_transcript_gives_the_participants_words_and_times(tmp_path, name):
    (tmp_path / "words").mkdir()
    (tmp_path / "words" / name).write_bytes(TRANSCRIPTS[name].encode())
    write(tmp_path / f"voice/{name[0]}.wav", voice(5))
    turns = inputs(tmp_path, "words", "text")[name[0]]().turns
    assert [(it.start, it.end, it.text) for it in turns] == [(1, 2.5, "Bad, at 3:00."), (3, 4, "Yes")]
    # The half second in which both speak is left out.
    assert inputs(tmp_path, "voice", "audio", segments="words")[name[0]]().segments == ((1.5, 2.5), (3, 4))
    assert extraction(tmp_path, segments="words").files["used_share"].tolist() == [0.4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Interviewer: Well?\nParticipant: Bad.\nAnd tired.\n\nInterviewer: Why?", ["Bad.", "And tired."]),
        ("One thing: I sleep badly.\nAnd I am tired.", ["One thing: I sleep badly.", "And I am tired."]),
        ("The truth is: I sleep badly.", ["The truth is: I sleep badly."]),
        ("[00:01] Interviewer: Well?\n[00:04] Participant: Bad.", ["Bad."]),
    ],
)
def test_a_plain_transcript_may_name_its_speakers(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text)
    assert [turn.text for turn in inputs(tmp_path, ".", "text")["a"]().turns] == expected


def test_a_recording_without_usable_segments_is_never_used_whole(tmp_path):
    for name in ("7", "absent", "milliseconds", "unnamed", "late"):
        write(tmp_path / f"voice/{name}.wav", voice(2))
    rows = ["007.wav,0.5,1.5,participant", "milliseconds,500,1500,participant", "unnamed,0,1,SPEAKER_01"]
    rows += ["late,1,9,participant"]
    (tmp_path / "segments.csv").write_text("\n".join(["file,start,end,speaker", *rows]))
    files = extraction(tmp_path, segments="segments.csv").files
    assert files["used_share"]["7"] == 0.5
    assert "has no segments of absent" in files["error"]["absent"]
    assert "Give their times in seconds" in files["error"]["milliseconds"]
    assert "only of SPEAKER_01" in files["error"]["unnamed"]
    assert "ends before its last segment" in files["notes"]["late"][0]


def test_segments_are_joined_and_others_speech_is_cut_out():
    kept, dropped = np.array([[5, 9], [0, 2], [1, 3], [3, 4.0]]), np.array([[6, 7], [8.5, 20]])
    assert segments_of(kept, dropped) == [(0, 4), (5, 6), (7, 8.5)]
    assert segments_of(np.empty((0, 2)), np.empty((0, 2))) == []


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["p1.WAV", "P2_voice.mp3", "site/p3.m4a"], ["p1", "P2", "p3"]),
        (["Jose\u0301.wav", "Ren\udce9.wav"], ["Jos\u00e9", "Ren\ufffd"]),
        (["p1/audio.wav", "p2/audio.wav"], ["p1", "p2"]),
        (["p1/1.wav", "p1/2.wav", "p2/1.wav"], ["p1/1", "p1/2", "p2/1"]),
    ],
)
def test_a_files_place_gives_its_id(tmp_path, files, ids):
    assert list(by_sample_id([tmp_path / "voice" / it for it in files], tmp_path / "voice")) == ids


def test_daic_woz_gives_the_participants_words_and_sound(tmp_path):
    lines = ["start_time\tstop_time\tspeaker\tvalue", "0\t1\tEllie\thow are you", "1\t2\tParticipant\t<sync>"]
    with zipfile.ZipFile(tmp_path / "321_P.zip", "w") as archive:
        archive.writestr("321_TRANSCRIPT.csv", "\n".join([*lines, '2\t3\tParticipant\tfine <laughter> "ish']))
    write(tmp_path / "321_P/321_AUDIO.wav", voice(1))
    words, sound = (
        corpus_inputs("daic-woz", tmp_path, ExtractSettings(), it)["321"]() for it in ("text", "audio")
    )
    assert [turn.text for turn in words.turns] == ["", 'fine "ish']
    assert sound.segments == ((5.84, 6.84),)  # this transcript is 3.84 s early


def test_e_daic_gives_its_words_despite_broken_times(tmp_path):
    (tmp_path / "600_Transcript.csv").write_text("Start_Time,End_Time,Text,Confidence\n9,2, not great,0.9\n")
    (turn,) = corpus_inputs("e-daic", tmp_path, ExtractSettings(), "text")["600"]().turns
    assert turn.text == "not great"
