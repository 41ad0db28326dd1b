"""The settings that `use` chooses by a cohort's size."""

import numpy as np
import pandas as pd
import pytest

from fairrefuse.cohort.cohort import Cohort, UnreadableSampleError
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.sources.corpora.presets import paper_settings
from fairrefuse.study.sizing import settings_for


def chosen(people, *, each=1, frames=50, preset=None, columns=None, **params):
    person = np.arange(people * each) // each
    samples = pd.DataFrame({"sample_id": range(len(person)), "person_id": person, "label": person % 2})
    recording = Recording(("a",), np.zeros((frames, 1)), np.arange(frames))
    cohort = Cohort(samples, lambda _: {"m": recording, "other": UnreadableSampleError("damaged")})
    params = Params(data={"source": "table"}, **params)
    found = settings_for(cohort, samples.assign(**columns or {}), params, preset or {})
    return {".".join(key): value for key, value in found.items()}


@pytest.mark.parametrize(
    ("cohort", "expected"),
    [
        ({"people": 4}, (0, False, "summaries")),
        ({"people": 12}, (5, False, "summaries")),
        ({"people": 55}, (5, True, "summaries")),
        ({"people": 55, "frames": 20_000}, (5, True, "summaries")),
        ({"people": 300, "frames": 20_000}, (5, False, "transformer")),
        ({"people": 90, "each": 24}, (5, False, "summaries")),
        ({"people": 1000}, (5, False, "summaries")),
        ({"people": 4000}, (5, False, "transformer")),
        ({"people": 55, "columns": {"split": "test"}}, (0, True, "summaries")),
    ],
)
def test_folds_cross_fitting_and_the_encoder_follow_the_size(cohort, expected):
    settings = chosen(**cohort)
    assert (settings["folds"], settings["train.cross_fit"], settings["encoder.sequences"]) == expected
    assert (settings["encoder.long_sequences"], settings["fusion.plus.smoothing"]) == ("windows", 0)


@pytest.mark.parametrize(
    ("cohort", "seeds", "partitions", "search"),
    [
        ({"people": 12}, 5, 5, "exact"),
        ({"people": 90, "each": 10}, 3, 3, "exact"),
        ({"people": 55, "columns": {"split": "test"}}, 5, 1, "exact"),
        ({"people": 300, "frames": 20_000}, 2, 1, "exact"),
        ({"people": 5000, "seeds": [0, 1, 2], "partitions": 3}, 2, 1, "exact"),
        ({"people": 20_000}, 2, 1, "approximate"),
    ],
)
def test_a_small_cohort_gets_more_seeds_each_with_its_own_folds(cohort, seeds, partitions, search):
    settings = chosen(**cohort)
    assert (settings["seeds"], settings["partitions"]) == (list(range(seeds)), partitions)
    assert settings["consistency.search"] == search


def test_the_papers_corpora_keep_the_papers_settings():
    preset = paper_settings(lr=0.1, batch_size=8, long_sequences="cut", reference=None)
    paper = {"folds": 0, "seeds": [0], "partitions": 1, "consistency.search": "exact"}
    paper |= {"encoder.sequences": "transformer", "train.cross_fit": False}
    assert chosen(55, preset=preset, columns={"split": "test"}) == paper | {"fusion.rows": "validation"}


def test_a_users_own_folds_seeds_and_encoder_stay():
    assert not {"seeds", "partitions"} & set(chosen(55, seeds=[0, 1, 2]))
    assert not {"folds", "encoder.sequences"} & set(chosen(55, folds=3, encoder={"sequences": "mlp"}))
