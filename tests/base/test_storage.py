import numpy as np
import pytest

from fairrefuse.base import storage
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort import feature_tables as tables
from fairrefuse.cohort.recording import Recording


def test_recordings_come_back_whole_across_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROW_GROUP_CELLS", 10)
    written = {
        name: np.arange(2.0 * n).reshape(n, 2) for name, n in {"z": 3, "a": 1, "007": 9, "b": 2}.items()
    }
    written["007"][4] = np.nan
    with tables.FeatureWriter(tmp_path / "t.parquet", ("x", "y"), sequence=True) as writer:
        for name, values in written.items():
            writer.append(name, Recording(("x", "y"), values, np.arange(len(values)) / 2))
    read = dict(tables.read_recordings(tmp_path / "t.parquet"))
    assert list(read) == list(written)
    for name, values in written.items():
        np.testing.assert_array_equal(read[name].values, values)
    assert read["z"].times.tolist() == [0, 0.5, 1]


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    storage.write_text("old", tmp_path / "file")
    with pytest.raises(KeyboardInterrupt), storage.atomically(tmp_path / "file") as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


def test_a_newer_format_is_refused(tmp_path):
    storage.write_arrays({"a": np.zeros(1)}, tmp_path / "f", {"format": 99})
    with pytest.raises(FairReFuseError, match="format version 99"):
        storage.read_arrays(tmp_path / "f")
