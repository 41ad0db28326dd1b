"""What version 0.3 stored must open in every later one. Never regenerate the files in `3/`.

They were made by the pipeline from invented people: `fairrefuse` from those of `studies.write_cohort`, and
`windows` from weekly scores, daily steps and one row of blood tests. Feature tables are still in format 1.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairrefuse.base.storage import read_json
from fairrefuse.config import load_params
from fairrefuse.reading.plan import read_plan
from fairrefuse.steps.predict import predict_files

STORED = Path(__file__).parent / "3"


@pytest.mark.parametrize(("model", "people"), [("fairrefuse", "1/features"), ("windows", "3/diaries")])
def test_a_model_gives_the_scores_that_it_gave(model, people):
    assert read_json(STORED / model / "model.json")["format"] == 3
    expected = pd.DataFrame(read_json(STORED / "scores.json")[model])
    table = predict_files(STORED / model, STORED.parent / people).set_index("sample_id")
    np.testing.assert_allclose(table.loc[expected.index, expected.columns], expected, atol=1e-4)


def test_params_and_the_plan_open_with_their_values():
    params, plan = load_params(STORED / "params.yaml"), read_plan(STORED / "reading.yaml")
    assert (params.reading.window, params.reading.cutoff, params.partitions) == ("7d", 10, 1)
    assert params.fusion.plus.experts == ["ridge", "plain_ridge", "curves", "trees"]
    assert plan.modalities["labs"].features == ["iron", "diet=mixed", "diet=vegan"]
    assert plan.modalities["labs"].missing == {"iron": [-99]}
