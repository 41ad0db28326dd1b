"""Run ingest in this process, and read back what it wrote."""

import tempfile
from pathlib import Path

from data.builders import write_files

from fairrefuse.base import paths, registry
from fairrefuse.base.storage import read_json, read_table
from fairrefuse.cohort.feature_tables import read_recordings
from fairrefuse.config import Params
from fairrefuse.sources import open_source
from fairrefuse.steps.ingest import ingest
from fairrefuse.study.draft import Draft


def params_for(source, path, *, attribute="gender", reading=None, **keys):
    preset = registry.load("sources", source).preset(path)
    data = {"source": source, "path": path or paths.NO_PATH, "attribute": attribute}
    reading = preset.get("reading", {}) | (reading or {})
    return Params.model_validate(preset | {"data": data, "reading": reading} | keys)


def chosen_params(folder, reading):
    """The parameters that `use table` tries, whether or not the data then stops it."""
    draft = Draft({})
    draft.switch_source("table", folder, reading)
    draft.choose(reading)
    return draft.params


class Outputs:
    def __init__(self, params, root):
        ingest(params, root)
        self.root = root
        self.samples = read_table(root / paths.SAMPLES).set_index("sample_id")
        self.splits = read_table(root / paths.SPLITS).set_index("sample_id")
        self.findings = read_json(root / paths.FINDINGS)

    def recordings(self, modality):
        return dict(read_recordings(self.root / paths.modality_table(paths.FEATURES, modality)))

    def of_kind(self, kind):
        return [finding for finding in self.findings["findings"] if finding["kind"] == kind]

    def named(self, kind):
        return [sample for finding in self.of_kind(kind) for sample in finding["samples"]]

    def parquet(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*.parquet")}


def read_one(source, files, tmp_path, sample_id, **keys):
    """One sample's recordings, with no labels at hand. A modality that cannot be read raises."""
    folder = write_files(Path(tempfile.mkdtemp(dir=tmp_path)), files)
    found = open_source(params_for(source, folder, **keys), labelled=False).read(sample_id)
    for recording in found.values():
        if isinstance(recording, Exception):
            raise recording
    return found


def ingested(source, files, tmp_path, *, inside="", **keys):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    return Outputs(params_for(source, write_files(root / "raw", files) / inside, **keys), root / "study")
