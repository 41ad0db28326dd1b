import numpy as np
import pytest
from data.builders import lines, zipped
from data.corpora import CLNF, POSE, UNITS, covarep_rows, daic_download, daic_members, face_rows, transcript
from data.outputs import ingested, read_one
from numpy.testing import assert_allclose, assert_array_equal

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import UnreadableSampleError

TRAIN = "train_split_Depression_AVEC2017.csv"
NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(changes=(), person=300, modalities=("audio", "visual"), **reading):
        members = daic_members(person) | {f"{person}_{name}": text for name, text in dict(changes).items()}
        members = {f"._{person}_TRANSCRIPT.csv": b"\x00\x05\x16\xff"} | members
        files = {
            f"{person}_P.zip": zipped({name: text for name, text in members.items() if text is not None})
        }
        return read_one("daic-woz", files, tmp_path, str(person), reading=reading, modalities=modalities)

    return read


def column(recording, name):
    return recording.values[:, recording.features.index(name)]


def test_both_streams_are_one_second_means_of_the_participants_turns(read):
    audio, visual = read().values()
    assert audio.times.tolist() == visual.times.tolist() == [1, 2]
    assert (len(audio.features), audio.features[10], audio.features[11]) == (74, "creak", "MCEP_0")
    assert_array_equal(audio.values, [[200, 1, *[149.5] * 72], [200, 1, *[249.5] * 72]])
    assert_array_equal(visual.values, [[44.5] * 38, [74.5] * 38])


def test_the_rate_and_the_turns_are_parameters(read):
    audio, visual = read({"TRANSCRIPT.csv": None}, participant_only=False, rate=50).values()
    assert_array_equal(column(audio, "NAQ"), np.arange(0.5, 300, 2))
    assert_array_equal(column(visual, "Tx"), np.arange(90))


def test_feature_sets_of_unequal_length_are_joined_by_time(read):
    changes = {
        "FORMANT.csv": lines([[7] * 5] * 301),
        "TRANSCRIPT.csv": transcript([1, 3.2, "Participant", "a"]),
    }
    found = read(
        changes, audio_features=["covarep", "formant"], visual_features=["landmarks", "landmarks_3d"]
    )
    assert_array_equal(column(found["audio"], "NAQ"), [149.5, 249.5, NAN])
    assert_array_equal(column(found["audio"], "F5"), [7, 7, 7])
    assert list(found["visual"].features) == CLNF["CLNF_features.txt"] + CLNF["CLNF_features3D.txt"]


def test_unvoiced_redacted_and_infinite_cells_stay_out_of_the_means(read):
    rows = covarep_rows()
    for row in rows[100:150]:
        row[:2] = 0, 0
    rows[199][7] = "-Inf"
    rows[10], rows[20] = ["NaN"] * 74, [""] * 74
    rows[200:] = [[0] * 74] * 100
    audio = read({"COVAREP.csv": lines(rows, end="\r\n\r\n")})["audio"]
    assert_array_equal(audio.values[0, :11], [200, 0.5, *[174.5] * 5, 174, 174.5, 149.5, 149.5])
    assert np.isnan(audio.values[1]).all()


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n", "\n \n", ",\n"])
def test_a_row_keeps_its_time_however_lines_end(read, separator, end):
    text = lines(covarep_rows(), separator, end.replace(",", separator)).rstrip()
    assert column(read({"COVAREP.csv": text}, modalities=["audio"])["audio"], "NAQ").tolist() == [
        149.5,
        249.5,
    ]


def test_failed_frames_are_masked_whatever_they_hold(read):
    pose, units = face_rows(POSE), face_rows(UNITS)
    for row in pose[31:41]:
        row[3:] = 0, "-1.#IND", "-nan(ind)", 9e9, 0, 0, 0
    for row in units[61:]:
        row[3:] = 0, *[-100] * 20
    units[31][4] = -100
    visual = read({"CLNF_pose.txt": lines(pose, ", "), "CLNF_AUs.txt": lines(units, ", ")})["visual"]
    assert [column(visual, name).tolist() for name in POSE] == [[49.5, 74.5]] * 6
    assert_array_equal(column(visual, "AU01_r"), [45, NAN])


def test_a_video_that_ends_early_leaves_the_audio_whole(read):
    audio, visual = read({name: lines(face_rows(names, 1.5), ", ") for name, names in CLNF.items()}).values()
    assert (audio.times.tolist(), visual.times.tolist(), visual.values[0, 0]) == ([1, 2], [1], 37)


def test_a_noisy_transcript_keeps_only_the_participant_speaking_alone(read):
    turns = transcript(
        [0.0, 0.2, "Participant", "<synch>"],
        [0.2, 0.4, "Participant", "[syncing]"],
        [],
        [1.0, 1.5, "Participant", '"well i said'],
        [1.2, 1.8, "Participant", ""],
        [1.6, 1.9, "Ellie", "mhm"],
        [2.0, 2.5, "Participant", "scrubbed_entry"],
        [2.9, 3.05, "Participant ", "bye"],
    )
    audio = read({"TRANSCRIPT.csv": turns.replace("\n", "\r\n")})["audio"]
    assert_array_equal(column(audio, "NAQ"), [129.5, 294.5])


@pytest.mark.parametrize(
    ("person", "offset"), [(318, 34.32), (321, 3.84), (341, 6.19), (362, 16.86), (451, 0)]
)
def test_transcripts_are_moved_into_step_and_need_no_interviewer(read, person, offset):
    changes = {
        "FORMANT.csv": lines([r / 100] * 5 for r in range(3600)),
        "TRANSCRIPT.csv": transcript([1, 1.01, "Participant", "a"]),
    }
    audio = read(changes, person, ["audio"], audio_features=["formant"])["audio"]
    assert_allclose(audio.values, [[1 + offset] * 5])


@pytest.mark.parametrize(("person", "start", "stop"), [(373, 352, 428), (444, 286, 387)])
def test_interruptions_are_cut(read, person, start, stop):
    changes = {
        "FORMANT.csv": "1,1,1,1,1\n" * 43000,
        "TRANSCRIPT.csv": transcript([0, 430, "Participant", "a"]),
    }
    audio = read(changes, person, ["audio"], audio_features=["formant"])["audio"]
    assert audio.times.tolist() == [*range(start), *range(stop, 430)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"TRANSCRIPT.csv": None}, "300_TRANSCRIPT.csv is missing"),
        ({"TRANSCRIPT.csv": transcript([0, 1, "Ellie", "hi"])}, "no turn of the speaker Participant"),
        ({"CLNF_pose.txt": None}, "300_CLNF_pose.txt is missing"),
        ({"COVAREP.csv": "My title" + "," * 73 + "\n" + lines(covarep_rows())}, "line 1.*is not a number"),
        ({"COVAREP.csv": "1,2,3\n"}, "300_P.zip:300_COVAREP.csv has 3 columns, not 74"),
        ({"COVAREP.csv": lines(covarep_rows())[:-50]}, "line 300, has 62 cells"),
    ],
)
def test_a_broken_interview_says_what_is_wrong(read, changes, message):
    with pytest.raises(UnreadableSampleError, match=message):
        read(changes)


def test_an_unknown_feature_set_lists_the_known_ones(read):
    with pytest.raises(FairReFuseError, match=r"`reading.audio_features` names mfcc.*covarep, formant"):
        read(audio_features=["mfcc"])


@pytest.mark.parametrize("folder", ["300_P/", "300/", ""])
def test_unpacked_folders_give_what_the_archive_gives(read, folder, tmp_path):
    files = {folder + name: content for name, content in daic_members(300).items()}
    unpacked = read_one("daic-woz", files | {"300_P.zip": "never opened"}, tmp_path, "300")
    for modality, recording in read().items():
        assert_array_equal(unpacked[modality].values, recording.values)


def faulty_download():
    files = dict(daic_download())
    files["476_P.zip"] = files["476_P.zip"][:-200]
    files["499_P.zip"] = files.pop("462_P.zip")
    files[TRAIN] = files[TRAIN].replace("461,1,10,0,1,1,1", "461,0,10,0,1,1,") + ",,,,,,,,,,,\n"
    return files


def test_the_corpus_with_its_faults(tmp_path, capsys):
    outputs = ingested("daic-woz", faulty_download(), tmp_path)
    assert "476_P.zip is truncated" in capsys.readouterr().err
    named = [outputs.named(kind) for kind in ("unreadable", "no_features", "unlisted", "label_disagreement")]
    assert named == [["476"], ["462"], ["499"], ["461"]]
    assert outputs.samples.loc[["461", "466", "483"], ["label", "group"]].to_numpy().tolist() == [
        [1, "female"],
        [0, "male"],
        [1, "male"],
    ]
    assert outputs.splits["split"].value_counts().to_dict() == {"train": 15, "validation": 3, "test": 4}
    assert outputs.of_kind("gender_fits_pitch")
    with pytest.raises(FairReFuseError, match="Sample 462 cannot be used"):
        ingested("daic-woz", faulty_download(), tmp_path, reading={"strict": True})


def test_the_flag_can_rule_and_pitch_exposes_a_reversed_coding(tmp_path):
    reading = {"label_rule": "flag", "female_code": 1, "accept": ["gender_against_pitch"]}
    outputs = ingested("daic-woz", faulty_download(), tmp_path, reading=reading, modalities=["audio"])
    assert outputs.samples.loc["461", ["label", "group"]].tolist() == [0, "male"]
    assert "looks reversed" in outputs.of_kind("gender_against_pitch")[0]["message"]


def test_withheld_test_labels_stay_missing(tmp_path):
    files = {name: content for name, content in daic_download().items() if name != "full_test_split.csv"}
    outputs = ingested("daic-woz", files, tmp_path, modalities=["audio"])
    test = outputs.samples[outputs.splits["split"] == "test"]
    assert test["label"].isna().all()
    assert test["group"].tolist() == ["female", "female", "male", "male"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PHQ8_Score", "Total", "no column `PHQ8_Score`"),
        ("460,", "476,", "More than one split file lists 476"),
    ],
)
def test_a_broken_split_file_stops_the_run(old, new, message, tmp_path):
    with pytest.raises(FairReFuseError, match=message):
        ingested("daic-woz", daic_download() | {TRAIN: daic_download()[TRAIN].replace(old, new)}, tmp_path)
