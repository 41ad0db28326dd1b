import numpy as np
import pytest
from data.builders import lines, npy
from data.corpora import lmvd_download, lmvd_video
from data.outputs import ingested, read_one
from numpy.testing import assert_array_equal

from fairrefuse.base.errors import FairReFuseError


def test_the_corpus_with_its_faults(tmp_path):
    gappy, lost = lmvd_video(), lmvd_video()
    gappy[1][4], gappy[31][5] = 0, "nan"
    for row in lost[1:]:
        row[4] = 0
    files = lmvd_download() | {
        "Video_feature/more/0590.csv": lines(gappy, ", "),
        "Video_feature/0591.csv": lines(lost, ", "),
        "Audio_feature/700.npy": npy(np.ones((2, 128))),
        "gender.csv": lmvd_download()["gender.csv"].replace("592,M\n", "").replace("593", "0593"),
    }
    outputs = ingested("lmvd", files, tmp_path)
    assert outputs.samples["label"].tolist() == [0, 1] * 12
    kinds = ("missing_modality", "unknown_group", "no_label")
    assert [outputs.named(kind) for kind in kinds] == [["591"], ["592"], ["700"]]
    audio, visual = outputs.recordings("audio")["603"], outputs.recordings("visual")["590"]
    assert audio.values[:, 127].tolist() == [13.5, 15, 16]  # from rows at 0, 0.96, 1.92 and 2.88 s
    assert (len(visual.features), visual.values[:, visual.features.index("pose_Tx")].tolist()) == (
        185,
        [15, 45],
    )
    assert outputs.findings["official_split"] == "none"
    assert outputs.of_kind("no_speakers")


def test_the_users_file_may_name_speakers_and_lie_elsewhere(tmp_path):
    rows = ([590 + n, "fm"[n // 2 % 2], f"s{n // 2}"] for n in range(24))
    (tmp_path / "mine.csv").write_text(lines([["sample_id", "Gender", "person_id"], *rows], ";"))
    reading = {"gender_file": tmp_path / "mine.csv"}
    outputs = ingested("lmvd", lmvd_download(), tmp_path, reading=reading, modalities=["audio"])
    assert outputs.splits.groupby("person_id")["part"].nunique().tolist() == [1] * 12
    assert (len(outputs.of_kind("untracked_file")), outputs.of_kind("no_speakers")) == (1, [])


def test_the_converted_form_is_read(tmp_path):
    files = {
        "visual/007_visual.npy": npy(np.arange(2.0)[:, None].repeat(136, 1)),
        "audio/7.npy": npy(np.ones((1, 128))),
    }
    audio, visual = read_one("lmvd", files, tmp_path, "7").values()
    assert audio.values.shape == (1, 128)
    assert_array_equal(visual.values[:, 0], [np.nan, 1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gender.csv": None}, "LMVD comes without genders"),
        ({"gender.csv": "id,gender\nv590,f\n"}, "No id in .*gender.csv"),
        ({"label/label.zip": None}, "holds no label such as"),
        ({"LMVD_Feature.zip": b"PK"}, "LMVD_Feature.zip is truncated"),
        ({"590_Depression.csv": "2"}, "590_Depression.csv holds '2'"),
        ({"0590.npy": "x"}, "0590.npy and 590.npy are the same vlog"),
    ],
)
def test_a_missing_part_is_named(changes, message, tmp_path):
    with pytest.raises(FairReFuseError, match=message):
        ingested("lmvd", {name: text for name, text in (lmvd_download() | changes).items() if text}, tmp_path)
