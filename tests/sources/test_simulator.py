"""Each effect is there by default, and gone at zero."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from fairrefuse.config import Params
from fairrefuse.sources import simulated

SIGNALS = ["gender_base_rate", "gender_shift", "gender_signal", "shared_signal", "dynamic_signal"]


def draw(modality="audio", **settings):
    params = Params(modalities=[modality], simulated={"people": 600, "median_frames": 20, **settings})
    cohort = simulated.open_cohort(params)
    return cohort.subjects, [cohort.read(sample_id).get(modality) for sample_id in cohort.subjects.sample_id]


def effects(**settings):
    subjects, recordings = draw(**{**dict.fromkeys(SIGNALS, 0), **settings})
    depressed, female = subjects.label.to_numpy() == 1, (subjects.gender == "female").to_numpy()
    to_factors = np.linalg.pinv(simulated._loadings("audio")[:, 5:])
    factors = [recording.values[:, 5:] @ to_factors for recording in recordings]
    means = np.array([it.mean(axis=0) for it in factors])
    movement = np.log([it[:, simulated.EXPRESSIVE].std(axis=0).mean() for it in factors])
    own_sign = np.where(female, means[:, simulated.FEMALE_SIGN], means[:, simulated.MALE_SIGN])
    contrasts = {
        "gender_base_rate": (depressed * 1.0, female),
        "gender_shift": (means[:, simulated.GENDER], female),
        "gender_signal": (own_sign, depressed),
        "shared_signal": (means[:, simulated.SHARED], depressed),
        "dynamic_signal": (movement, depressed),
    }
    return {name for name, (x, by) in contrasts.items() if ttest_ind(x[by], x[~by]).pvalue < 1e-4}


@pytest.mark.parametrize("signal", SIGNALS)
def test_an_effect_shows_alone_and_nowhere_else(signal):
    assert effects(**{signal: 1.2}) == {signal}


def test_faces_go_missing_and_lengths_vary_unless_set_to_zero():
    _, recordings = draw("visual")
    present = [it.values for it in recordings if it is not None]
    assert len(present) / 600 == pytest.approx(0.91, abs=0.04)
    assert np.isnan(np.concatenate(present)).mean() == pytest.approx(0.15, abs=0.03)
    _, recordings = draw("visual", lost_faces=0, lost_frames=0, length_spread=0)
    assert np.isfinite(np.stack([it.values for it in recordings])).all()
    assert recordings[0].values.shape == (20, 136)
