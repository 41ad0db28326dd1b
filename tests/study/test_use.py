from pathlib import Path

import pytest
import yaml
from data.builders import write_files
from data.corpora import DOWNLOADS

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.study.use import use_source

SHIPPED = (Path(__file__).parents[2] / "params.yaml").read_text()


@pytest.fixture(autouse=True)
def params(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text(SHIPPED)
    return tmp_path / "params.yaml"


def download(source):
    return write_files(Path(source), DOWNLOADS[source]())


@pytest.mark.parametrize("source", ["nhanes", *DOWNLOADS])
def test_going_back_to_simulated_leaves_nothing_of_the_other_source(source, params):
    use_source("simulated", None, attribute=None)
    simulated = params.read_text()
    use_source(source, download(source) if source in DOWNLOADS else None, attribute=None)
    assert yaml.safe_load(params.read_text())["data"]["source"] == source
    assert params.read_text().count("#") == SHIPPED.count("#")
    use_source("simulated", None, attribute=None)
    assert params.read_text() == simulated


def test_a_preset_is_undone_even_if_its_files_are_gone_and_the_users_choices_stay(params, tmp_path):
    params.write_text(SHIPPED.replace("seeds: [0]", "seeds: [1, 2]  # mine").replace("folds: 0", "folds: 3"))
    use_source("dvlog", download("dvlog"), attribute=None)
    paper = yaml.safe_load(params.read_text())
    assert (paper["lr"], paper["encoder"]["width"], paper["train"]["balanced"]) == (0.0002, 256, False)
    assert (paper["data"]["path"], paper["data"]["reference"]) == (str(tmp_path / "dvlog"), "female")

    (tmp_path / "dvlog").rename("gone")
    use_source("table", download("table"), attribute="site")
    data = {"source": "table", "path": str(tmp_path / "table"), "attribute": "site", "reference": None}
    own = {"seeds": [1, 2], "folds": 3, "modalities": ["activity", "labs"], "data": data}
    sized = {
        "encoder": {"sequences": "summaries"},
        "train": {"cross_fit": True},
        "fusion": {"rows": "cross_fit"},
    }
    own |= {section: yaml.safe_load(SHIPPED)[section] | keys for section, keys in sized.items()}
    assert yaml.safe_load(params.read_text()) == yaml.safe_load(SHIPPED) | own
    assert "seeds: [1, 2]  # mine" in params.read_text()


def test_column_names_can_be_given_at_once(params):
    subjects = download("table") / "subjects.csv"
    subjects.write_text(
        subjects.read_text().replace("label", "no").replace(",1,", ",yes,").replace(",0,", ",off,")
    )
    use_source(
        "table", subjects.parent, reading={"label_column": "no", "positive_label": "yes", "cutoff": None}
    )
    reading = yaml.safe_load(params.read_text())["reading"]
    assert (reading["label_column"], reading["positive_label"]) == ("no", "yes")


@pytest.mark.parametrize(
    ("source", "path", "attribute", "message"),
    [
        ("tabel", "table", None, "not among the sources"),
        ("table", None, None, "fairrefuse use table PATH"),
        ("dvlog", None, None, "fairrefuse use dvlog PATH"),
        ("table", "nowhere", None, "nowhere does not exist"),
        ("table", "table/labs.csv", None, "has no column `label`"),
        ("table", ".", None, "holds this study's outputs"),
        ("table", "table", "age", "gender, site"),
        ("dvlog", "table", None, "holds no file such as 0_acoustic.npy"),
        ("nhanes", "table", None, "Leave the path out"),
    ],
)
def test_bad_input_leaves_the_file_alone(source, path, attribute, message, params):
    download("table")
    with pytest.raises(FairReFuseError, match=message):
        use_source(source, path and Path(path), attribute=attribute)
    assert params.read_text() == SHIPPED
