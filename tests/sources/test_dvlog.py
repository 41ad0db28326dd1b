import numpy as np
import pytest
from data.builders import PEOPLE, dvlog_files, lines, npy, write_files, zipped
from data.outputs import ingested, params_for

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.sources import open_source


def test_every_way_of_unpacking_gives_the_same_tables(tmp_path):
    files = dvlog_files() | {
        "dvlog-dataset/normalization_stats.npz": "?",
        "dvlog-dataset/0/._0_visual.npy": "?",
    }
    expected = ingested("dvlog", files, tmp_path, inside="dvlog-dataset").parquet()
    nested = {f"dvlog-dataset/{name}": content for name, content in files.items()}
    assert ingested("dvlog", nested, tmp_path).parquet() == expected
    assert ingested("dvlog", {"a.zip": zipped(files)}, tmp_path, inside="a.zip").parquet() == expected
    files["labels.csv"] = files.pop("dvlog-dataset/labels.csv")
    beside = ingested("dvlog", files, tmp_path, inside="dvlog-dataset")
    assert beside.parquet() == expected
    assert beside.of_kind("untracked_file")[0]["samples"] == ["labels.csv"]


def test_the_known_faults_get_the_right_values(tmp_path):
    faces = np.ones((35, 136))
    faces[1], faces[2, 0] = 0, 0
    files = dvlog_files() | {
        "dvlog-dataset/1/1_visual.npy": npy(faces),
        "dvlog-dataset/2/2_visual.npy": npy(np.zeros((12, 136))),
        "dvlog-dataset/2/2_acoustic.npy": npy(np.zeros((12, 25))),
        "dvlog-dataset/3/3_visual.npy": npy(faces)[:500],
        "dvlog-dataset/4/4_visual.npy": npy(faces.T),
    }
    outputs = ingested("dvlog", files, tmp_path)
    audio, visual = outputs.recordings("audio"), outputs.recordings("visual")
    assert (len(audio["1"].values), visual["1"].times.tolist()) == (12, list(range(35)))
    assert np.isnan(visual["1"].values).sum(axis=1).tolist() == [0, 136] + [0] * 33
    assert (audio["1"].features[10], visual["1"].features[68]) == ("F0semitoneFrom27.5Hz_sma3nz", "y_0")
    assert (outputs.named("missing_modality"), outputs.named("unreadable")) == (["2"], ["3", "4"])
    assert not audio["2"].values.any()
    assert outputs.samples.loc["1"].tolist() == ["1", 1, "female", "female"]
    assert outputs.splits["split"].value_counts().to_dict() == {"train": 14, "validation": 4, "test": 4}
    assert outputs.of_kind("no_channels")


def test_a_channel_is_one_person(tmp_path):
    channels = {0: "UCa", 1: "UCa", 2: "UCb", 22: "UCb", 5: "", 6: ""}
    rows = [[n, "normal", "key", "f", 1, channels.get(n, f"UC{n}")] for n in range(PEOPLE)]
    links = lines([["video_id", "label", "key", "gender", "duration", "channelId"], *rows])
    outputs = ingested("dvlog", dvlog_files() | {"dvlog-video-links-2026.csv": links}, tmp_path)
    assert outputs.samples["person_id"][["0", "1", "5", "6"]].tolist() == ["UCa", "UCa", "5", "6"]
    assert outputs.splits["part"]["0"] == outputs.splits["part"]["1"]
    assert outputs.named("both_sides") == ["2"]


def test_a_look_alike_label_file_is_refused(tmp_path):
    files = dvlog_files() | {"dvlog-dataset/labels.csv": "video_id,label,gender,dataset\n0,1,f,val\n"}
    with pytest.raises(FairReFuseError, match=r"labels\.csv has no header with the column `index`"):
        ingested("dvlog", files, tmp_path)


def test_a_truncated_download_is_named(tmp_path):
    with pytest.raises(FairReFuseError, match=r"dvlog-dataset\.zip is truncated"):
        ingested("dvlog", {"dvlog-dataset.zip": zipped(dvlog_files())[:9000]}, tmp_path)


def test_new_vlogs_need_no_labels(tmp_path):
    folder = write_files(tmp_path, {"7_acoustic.npy": npy(np.ones((3, 25)))})
    cohort = open_source(params_for("dvlog", folder), labelled=False)
    assert (cohort.subjects["sample_id"].tolist(), list(cohort.read("7"))) == (["7"], ["audio"])
