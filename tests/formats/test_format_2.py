"""What version 0.2 stored must open in every later one. Never regenerate the files in `2/`.

They were made by the pipeline from the simulated people of `studies.write_cohort` and the synthetic
voices of `media_files.write_voices`. Feature tables are still in format 1.
"""

from pathlib import Path

import numpy as np
import pytest

from fairrefuse.base.storage import read_json
from fairrefuse.config import load_params
from fairrefuse.steps.predict import predict_files

STORED = Path(__file__).parent / "2"


@pytest.mark.parametrize(
    ("model", "people"),
    [("fairrefuse", "1/features"), ("fairrefuse_plus", "1/features"), ("voices", "2/recordings")],
)
def test_a_model_gives_the_scores_that_it_gave(model, people):
    assert read_json(STORED / model / "model.json")["format"] == 2
    expected = read_json(STORED / "scores.json")[model]
    table = predict_files(STORED / model, STORED.parent / people).set_index("sample_id").loc[list(expected)]
    np.testing.assert_allclose(table[["score", "prediction"]], list(expected.values()), atol=1e-3)


def test_params_open_with_their_values():
    params = load_params(STORED / "params.yaml")
    assert (params.encoder.sequences, params.fusion.plus.smoothing) == ("summaries", 0)
    assert params.extract["voice"].extractor == "voice"
