"""The simulated cohort over time."""

import numpy as np
import pandas as pd
import pytest

from fairrefuse.config import Params
from fairrefuse.sources import open_source


def opened(reading=None, **simulated):
    settings = {"people": 20, "visits": 4, "lost_days": 0} | simulated
    return open_source(Params(simulated=settings, modalities=["audio"], reading=reading or {}), labelled=True)


def explained(features, outcome):
    design = np.column_stack([np.ones(len(features)), features])
    residual = outcome - design @ np.linalg.lstsq(design, outcome)[0]
    return 1 - residual.var() * len(design) / (len(design) - design.shape[1]) / outcome.var()


@pytest.mark.parametrize(("between", "within"), [(0, 0), (2, 0), (0, 2)])
def test_each_signal_shows_at_its_own_level_alone(between, within):
    cohort = opened(
        people=250,
        between_signal=between,
        within_signal=within,
        age_effect=0,
        gender_shift=0,
        lasting_share=0.8,
    )
    ids, people = cohort.subjects["sample_id"], cohort.subjects["person_id"]
    table = pd.DataFrame([cohort.read(sample_id)["audio"].values.mean(axis=0) for sample_id in ids])
    table["score"] = cohort.severity.scores[ids].to_numpy()
    means, departures = table.groupby(people).mean(), table - table.groupby(people).transform("mean")
    of_means, of_departures = (
        explained(part.drop(columns="score"), part["score"]) for part in (means, departures)
    )
    assert of_means > 0.4 if between else of_means < 0.2
    assert of_departures > 0.4 if within else of_departures < 0.04


def test_a_window_of_two_weeks_holds_this_weeks_days_and_the_last_weeks():
    weekly, windowed = opened(), opened({"window": "14d"})
    weeks = [weekly.read(f"sim0-000003@{week}")["audio"].values for week in (2, 3)]
    np.testing.assert_array_equal(windowed.read("sim0-000003@3")["audio"].values, np.vstack(weeks))
    assert weekly.subjects["label"].tolist() == (weekly.severity.scores >= 10).tolist()
