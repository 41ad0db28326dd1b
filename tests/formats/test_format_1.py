"""What the first release stored must open in every later one. Never regenerate the files in `1/`.

They were made by the pipeline from the simulated people of `studies.write_cohort`.
"""

from pathlib import Path

import numpy as np
import pytest

from fairrefuse.base.storage import read_json
from fairrefuse.cohort.feature_tables import read_recordings
from fairrefuse.config import load_params
from fairrefuse.model.stored import Model
from fairrefuse.steps.predict import predict_files

STORED = Path(__file__).parent / "1"


@pytest.mark.parametrize("method", ["fairrefuse", "fairrefuse_plus"])
def test_a_model_gives_the_scores_that_it_gave(method):
    expected = read_json(STORED / "scores.json")[method]
    table = predict_files(STORED / method, STORED / "features").set_index("sample_id").loc[list(expected)]
    np.testing.assert_allclose(table[["score", "prediction"]], list(expected.values()), atol=1e-5)


def test_a_model_keeps_the_settings_of_its_release():
    model = Model.load(STORED / "fairrefuse_plus")
    assert model.modalities["voice"].checkpoints[0].spec.encoder.long_sequences == "cut"
    assert model.settings["fusion"]["plus"]["smoothing"] == 0.6


def test_feature_tables_open_whole():
    voice, survey = (dict(read_recordings(STORED / f"features/{it}.parquet")) for it in ("voice", "survey"))
    assert (len(voice), len(survey)) == (87, 82)
    assert (voice["p003"].features, survey["p000"].features) == (("pitch", "energy"), ("a", "b", "c"))
    assert voice["p003"].times[:2].tolist() == [0, 1]
    assert survey["p000"].times is None
    assert survey["p000"].values[0] == pytest.approx([0.1257, -0.1321, 0.6404])


def test_params_open_with_their_values():
    params = load_params(STORED / "params.yaml")
    assert (params.lr, params.consistency.k, params.fusion.plus.smoothing) == (0.002, 5, 0.6)
