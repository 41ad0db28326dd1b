"""One interview, as each tool writes it, gives the same turns, segments and measures of talk."""

import json

import numpy as np
import pandas as pd
import pytest
from media_files import extraction, table, voice, write

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ExtractSettings, ReadingSettings
from fairrefuse.recordings.inputs import folder_inputs
from fairrefuse.recordings.presets import recordings_preset

TURNS = [
    (0.0, 1.0, "SPEAKER_00", "Well?"),
    (1.5, 3.5, "SPEAKER_01", "Very müde."),
    (4.0, 4.5, "SPEAKER_00", "Oh."),
]
OWN = ((1.5, 3.5),)


def lines(template, head=""):
    def clock(seconds, mark="."):
        return f"00:00:{seconds:06.3f}".replace(".", mark)

    rows = [
        template.format(
            a=a, b=b, d=b - a, ms=(round(1000 * a), round(1000 * b)), who=who, n=who[-1], text=text,
            vtt=f"{clock(a)} --> {clock(b)}", srt=f"{clock(a, ',')} --> {clock(b, ',')}",
            days=(pd.Timedelta(seconds=a), pd.Timedelta(seconds=b)),
        )
        for a, b, who, text in TURNS
    ]  # fmt: skip
    return lambda file: file.write_text(head + "".join(rows))


def whisperx(file):
    segments = [{"start": a, "end": b, "text": f" {text}", "speaker": who} for a, b, who, text in TURNS]
    file.write_text(json.dumps({"segments": segments}))
    file.with_suffix(".txt").write_text("Well? Very müde. Oh.")


def whisper_cpp(file):
    segments = [
        {"offsets": {"from": 1000 * a, "to": 1000 * b}, "text": text, "speaker": who}
        for a, b, who, text in TURNS
    ]
    file.write_text(json.dumps({"transcription": segments}))


def praat(form, one_tier=False):
    def save(file):
        from parselmouth import TextGrid
        from parselmouth.praat import call

        grid = TextGrid(0, 5, ["speaker"] if one_tier else ["SPEAKER_00", "SPEAKER_01"], [])
        for a, b, who, text in TURNS:
            tier = 1 if one_tier else int(who[-1]) + 1
            for edge in {a, b} - {0}:
                call(grid, "Insert boundary", tier, edge)
            interval = call(grid, "Get interval at time", tier, (a + b) / 2)
            call(grid, "Set interval text", tier, interval, who if one_tier else text)
        grid.save(str(file), form)

    return save


def elan(file):
    from pympi import Eaf

    document = Eaf()
    for who in ("SPEAKER_00", "SPEAKER_01"):
        document.add_tier(f"utterance@{who}", part=who)
    for a, b, who, text in TURNS:
        document.add_annotation(f"utterance@{who}", round(1000 * a), round(1000 * b), text)
    document.to_file(str(file))


def audformat_parquet(file):
    rows = [("voice/p1.wav", pd.Timedelta(seconds=a), pd.Timedelta(seconds=b), who) for a, b, who, _ in TURNS]
    pd.DataFrame(rows, columns=["file", "start", "end", "speaker"]).to_parquet(file)


RTTM = "SPEAKER p1 1 {a:.3f} {d:.3f} <NA> <NA> {who} <NA> <NA>\n"
# Where it lies, how it is written, and whether it has words.
FORMATS = {
    "rttm": ("diarization/p1.rttm", lines(RTTM.replace("p1", "waveform")), False),
    "one rttm": ("all.rttm", lines(RTTM), False),
    "textgrid": ("praat/p1.TextGrid", praat("TEXT"), True),
    "short textgrid": ("voice/p1.TextGrid", praat("SHORT_TEXT"), True),
    "textgrid of names": ("segments/p1.TextGrid", praat("TEXT", one_tier=True), False),
    "eaf": ("elan/p1.eaf", elan, True),
    "elan export": (
        "segments/p1.csv",
        lines("{who},{ms[0]},{ms[1]},{text}\n", "Tier,Begin Time - msec,End Time - msec,Annotation\n"),
        True,
    ),
    "whisperx json": ("transcripts/p1.json", whisperx, True),
    "whisperx srt": ("transcripts/p1.srt", lines("1\n{srt}\n[{who}]: {text}\n\n"), True),
    "whisper.cpp json": ("transcripts/p1.wav.json", whisper_cpp, True),
    "whisper.cpp text": ("transcripts/p1.txt", lines("[{vtt}]  (speaker 0{n}) {text}\n"), True),
    "whisper.cpp csv": (
        "segments/p1.csv",
        lines("{ms[0]},{ms[1]},{who},{text}\n", "start,end,speaker,text\n"),
        True,
    ),
    "zoom": ("transcripts/p1.transcript.vtt", lines("1\n{vtt}\n{who}: {text}\n\n", "WEBVTT\n\n"), True),
    "audformat": (
        "segments.csv",
        lines("voice/p1.wav,{days[0]},{days[1]},{who}\n", "file,start,end,speaker\n"),
        False,
    ),
    "audformat parquet": ("segments.parquet", audformat_parquet, False),
    "audacity": ("segments/p1.txt", lines("{a:f}\t{b:f}\t{who}\n"), False),
    "unusual column": ("segments/p1.csv", lines("{a},{d},{who}\n", "onset,duration,label\n"), False),
}


def inputs(data, place, reads, **settings):
    return folder_inputs(data, data / place, ExtractSettings(**settings), reads, ReadingSettings())


@pytest.mark.parametrize("name", FORMATS)
def test_init_finds_each_tools_turns_and_only_the_participant_is_used(tmp_path, name):
    place, save, has_words = FORMATS[name]
    write(tmp_path / "voice/p1.wav", voice(0.1))
    (tmp_path / place).parent.mkdir(exist_ok=True)
    save(tmp_path / place)
    preset = recordings_preset(tmp_path)
    segments = place.partition("/")[0]
    assert (preset["voice"]["segments"], preset["turns"]["folder"]) == (segments, segments)
    for speaker in ("SPEAKER_01", "speaks-most"):
        assert inputs(tmp_path, "voice", "audio", segments=segments, speaker=speaker)["p1"]().segments == OWN
    if has_words:
        (turn,) = inputs(tmp_path, segments, "text", speaker="SPEAKER_01")["p1"]().turns
        assert turn.text == "Very müde."


@pytest.mark.parametrize(
    ("name", "content"),
    [("p1.rttm", "SPEAKER p1 1 x"), ("p1.json", '{"a": 1}'), ("p1.eaf", "<a"), ("p1.TextGrid", "File type")],
)
def test_a_damaged_annotation_is_named(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(FairReFuseError, match=name):
        inputs(tmp_path, ".", "text")["p1"]()


def test_subtitles_without_speakers_do_not_say_who_speaks(tmp_path):
    write(tmp_path / "voice/p1.wav", voice(0.1))
    lines("1\n{srt}\n{text}\n\n")(tmp_path / "voice/p1.srt")
    assert inputs(tmp_path, "voice", "audio", segments="voice")["p1"]().others is None


def test_the_participant_is_named_for_each_recording(tmp_path):
    for name in ("p1", "p2"):
        write(tmp_path / f"voice/{name}.wav", voice(0.1))
    lines(RTTM + RTTM.replace("p1", "p2"))(tmp_path / "all.rttm")
    (tmp_path / "who.csv").write_text("file,speaker\nP1.wav,SPEAKER_01\np2.wav,SPEAKER_00\n")
    found = inputs(tmp_path, "voice", "audio", segments="all.rttm", participants="who.csv")
    assert (found["p1"]().segments, found["p2"]().segments) == (OWN, ((0, 1), (4, 4.5)))


def test_the_measures_of_talk_by_hand(tmp_path):
    rows = [
        "0,2,doctor,Well?",
        "3,6,participant,one two three four",  # a second after the question
        "4,4.5,doctor,Mm.",
        "7,8,participant,five six",  # the same turn, from 3 to 8
        "9,10.5,doctor,Why?",
        "10,12,participant,seven eight nine",  # half a second early
    ]
    (tmp_path / "voice").mkdir()
    (tmp_path / "voice/p1.csv").write_text("\n".join(["start,end,speaker,text", *rows]))
    found = table(extraction(tmp_path, extractor="turns").read("p1")).iloc[0].to_dict()
    expected = {"talk_share": 0.6, "turn_seconds": 3.5, "answer_delay": 0.25, "words_a_minute": 90}
    assert found == pytest.approx(expected)


def test_each_stretch_of_a_file_is_a_sample(tmp_path):
    write(tmp_path / "voice/a.flac", np.concatenate([voice(4, hertz) for hertz in (110, 220, 440)]))
    rows = ["0 days 00:00:00,0 days 00:00:04", "0 days 00:00:04,0 days 00:00:08", "0 days 00:00:08,NaT"]
    (tmp_path / "db.csv").write_text("file,start,end\n" + "".join(f"voice/a.flac,{row}\n" for row in rows))
    found = extraction(tmp_path, stretches="db.csv")
    pitches = [table(found.read(f"a@{start}"))["pitch"].mean() for start in (0, 4000, 8000)]
    assert pitches == pytest.approx([24, 36, 48], abs=0.3)
    assert found.files["seconds"].tolist() == pytest.approx([4, 4, 4])
    assert not found.files["notes"].sum()
