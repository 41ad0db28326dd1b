import io

import numpy as np
import pytest
from data.builders import lines, tarred
from data.corpora import OPENFACE, edaic_download, edaic_labels, edaic_members, smile_rows
from data.outputs import ingested, read_one
from numpy.testing import assert_array_equal
from scipy.io import savemat

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import UnreadableSampleError


@pytest.fixture
def read(tmp_path):
    def read(changes=(), **reading):
        members = edaic_members(600) | {
            f"600_P/features/600_{name}": text for name, text in dict(changes).items()
        }
        return read_one("e-daic", {"600_P.tar.gz": tarred(members)}, tmp_path, "600", reading=reading)

    return read


def test_the_default_features_are_one_second_means_packed_or_not(read, tmp_path):
    for audio, visual in (read().values(), read_one("e-daic", edaic_members(600), tmp_path, "600").values()):
        assert_array_equal(audio.values, [[49.5] * 23, [149.5] * 23, [249.5] * 23])
        assert_array_equal(visual.values, [[14.5] * 49, [44.5] * 49, [74.5] * 49])
        assert sorted(visual.features) == sorted(OPENFACE)


@pytest.mark.parametrize("separator", ",;")
def test_every_kind_of_feature_set_can_be_chosen(read, separator):
    frames = np.tile(np.arange(60.0)[:, None], 4)
    savemat(matlab := io.BytesIO(), {"feature": frames})
    changes = {
        "OpenSMILE2.3.0_mfcc.csv": lines(smile_rows(["pcm_fftMag_mfcc[0]"]), ";"),
        "BoAW_openSMILE_2.3.0_MFCC.csv": lines((["'600'", r / 10, r] for r in range(30)), separator),
        "vgg16.csv": lines([["name", "timeStamp", "neuron_0"], ["a.wav", 1, 5]], separator),
        "densenet201.csv": lines([["a.wav", 2, 6]], separator),
        "CNN_ResNet.mat": matlab.getvalue(),
    }
    audio, visual = read(
        changes,
        audio_features=["mfcc", "boaw_mfcc", "vgg16", "densenet201"],
        visual_features=["pose", "bovw", "resnet"],
    ).values()
    assert audio.features == ("pcm_fftMag_mfcc[0]", "boaw_mfcc_0", "vgg16_0", "densenet201_0")
    assert_array_equal(
        audio.values.T, [[49.5, 149.5, 249.5], [4.5, 14.5, 24.5], [np.nan, 5, np.nan], [np.nan, np.nan, 6]]
    )
    assert visual.values[0].tolist() == [*[14.5] * 6, 7, 8, *[15] * 4]


@pytest.mark.parametrize(
    ("changes", "reading", "message"),
    [
        ({"OpenSMILE2.3.0_egemaps.csv": "name;frameTime;a_amean\n'x';0;1\n"}, {}, "summary row where frames"),
        ({"CNN_VGG.mat": b"MATLAB"}, {"visual_features": ["vgg"]}, "cannot be read as MATLAB"),
    ],
)
def test_a_wrong_feature_file_is_named(read, changes, reading, message):
    with pytest.raises(UnreadableSampleError, match=message):
        read(changes, **reading)


def test_the_corpus_with_its_faults(tmp_path):
    files = edaic_download() | edaic_labels(end=" \r\n")
    files |= {f"copy/{name}": text for name, text in edaic_labels().items()}
    for name in ("labels/train_split.csv", "copy/labels/train_split.csv"):
        files[name] = files[name].replace("591,female,1", "591, Female ,0").replace("592,male", "592,unknown")
    files["labels/detailed_lables.csv"] = (
        "Participant,gender,Depression_label\n590,male,1\n591,female,0\n593,unknown,1"
    )
    files["labels/Detailed_PHQ8_Labels.csv"] = "Participant_ID,PHQ_8Total\n590,10\n591,9\n"
    files["data/594_P.tar.gz"] = files["data/594_P.tar.gz"][:-900]
    del files["data/595_P.tar.gz"]
    files |= {name: text for name, text in edaic_members(595).items() if "SMILE" in name}
    outputs = ingested("e-daic", files, tmp_path)

    kinds = ("label_disagreement", "gender_disagreement", "unknown_group", "unreadable", "missing_modality")
    assert [outputs.named(kind) for kind in kinds] == [["591"], ["590"], ["592"], ["594"], ["595"]]
    assert outputs.samples.loc[["590", "591"], ["label", "group"]].to_numpy().tolist() == [
        [0, "female"],
        [1, "female"],
    ]
    assert outputs.splits["split"].value_counts().to_dict() == {"train": 15, "validation": 4, "test": 4}
    assert "DAIC-WOZ's test people" in outputs.of_kind("corpus_overlap")[0]["message"]


def test_a_copy_without_the_test_interviews_keeps_train_and_dev(tmp_path):
    files = {name: content for name, content in edaic_download().items() if not name.startswith("data/61")}
    outputs = ingested("e-daic", files, tmp_path, modalities=["visual"])
    assert outputs.splits["split"].value_counts().to_dict() == {"train": 16, "validation": 4}
    assert outputs.named("no_features") == ["610", "611", "612", "613"]


def test_copies_of_a_split_that_disagree_stop_the_run(tmp_path):
    changed = edaic_labels()["labels/dev_split.csv"].replace(",1,10", ",1,2")
    with pytest.raises(FairReFuseError, match=r"dev_split\.csv disagree"):
        ingested("e-daic", edaic_download() | edaic_labels() | {"old/dev_split.csv": changed}, tmp_path)
