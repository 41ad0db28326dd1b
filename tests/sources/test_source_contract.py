"""What every source in the registry must do."""

import numpy as np
import pytest
from data.builders import write_files
from data.corpora import DOWNLOADS
from data.outputs import Outputs, params_for

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.stream import read_samples
from fairrefuse.config import Params
from fairrefuse.sources import open_source

WITHOUT_FILES = {"simulated", "nhanes"}


@pytest.fixture(scope="module", params=list(registry.entries("sources")))
def source(request, tmp_path_factory):
    name, root = request.param, tmp_path_factory.mktemp("source")
    files = {} if name in WITHOUT_FILES else DOWNLOADS[name]()
    path = write_files(root / "raw", files) if files else None
    params = params_for(name, path, simulated={"people": 40})
    return params, files, Outputs(params, root / "study")


def test_the_preset_is_valid_parameters(source):
    params, files, _ = source
    preset = registry.load("sources", params.data.source).preset(params.data.path if files else None)
    assert Params.model_validate(preset).modalities == params.modalities


def test_samples_have_labels_groups_and_one_side_each(source):
    *_, outputs = source
    assert list(outputs.samples.dtypes.astype(str)[:3].items()) == [
        ("person_id", "str"),
        ("label", "Int8"),
        ("group", "str"),
    ]
    assert set(outputs.samples["label"]) == {0, 1}
    assert set(outputs.samples["group"]) == set(outputs.samples["gender"]) == {"female", "male"}
    assert list(outputs.splits.index) == list(outputs.samples.index)
    assert set(outputs.splits["part"]) == {-1, 0, 1, 2, 3, 4}
    assert outputs.findings["excluded"] == 0


def test_pooled_rows_are_the_means_of_the_stored_frames(source):
    params, _, outputs = source
    for modality in params.modalities:
        expected = Pooled.of(outputs.recordings(modality).items(), list(outputs.samples.index))
        stored = Pooled.load(outputs.root / paths.modality_table(paths.POOLED, modality))
        assert stored.features == expected.features
        np.testing.assert_array_equal(stored.means, expected.means)
        np.testing.assert_array_equal(stored.observed, expected.observed)


def test_a_second_run_is_byte_identical_and_the_source_is_untouched(source, tmp_path):
    params, files, outputs = source
    again = Outputs(params, tmp_path)
    assert again.parquet() == outputs.parquet()
    assert again.findings == outputs.findings
    if files:
        assert sum(path.is_file() for path in params.data.path.rglob("*")) == len(files)
        for name, content in files.items():
            assert (params.data.path / name).read_bytes() in (content, str(content).encode())


def test_people_without_labels_get_the_same_features(source):
    params, _, outputs = source
    cohort = open_source(params, labelled=False)
    samples = dict(read_samples(cohort, params.modalities))
    assert list(samples) == list(outputs.samples.index)
    for modality in params.modalities:
        for sample_id, stored in list(outputs.recordings(modality).items())[:30]:
            np.testing.assert_array_equal(samples[sample_id][modality].values, stored.values)


def test_an_unknown_modality_is_named(source):
    params, *_ = source
    with pytest.raises(FairReFuseError, match="smell"):
        open_source(params.model_copy(update={"modalities": ["smell"]}), labelled=True)


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_folder_of_something_else_is_refused_by_name(name, tmp_path):
    with pytest.raises(FairReFuseError, match=tmp_path.name):
        open_source(params_for(name, tmp_path), labelled=True)
