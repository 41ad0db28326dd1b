"""Invented people over time: daily features and a weekly PHQ-9. docs/simulator.md gives the causal model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fairrefuse.cohort.cohort import Cohort, Severity
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.windows import DAY
from fairrefuse.config import SimulatedSettings

WEEK = 7
FIRST_DAY, ENROLMENT_DAYS = pd.Timestamp("2024-01-01"), 180
YOUNGEST, OLDEST = 18, 79
PERSISTENCE = 0.6  # the correlation of one week's state with the next's
CUTOFF, HIGHEST_SCORE, POINTS_PER_DEVIATION = 10, 27, 4.5
LOG_ODDS_PER_DEVIATION = 1.7
LASTING, PASSING, AGE, GENDER = range(4)
FEATURE_NOISE = 0.5


@dataclass(frozen=True)
class Person:
    """`trait` and each week's `state` are standard normal, and independent of age and gender."""

    number: int
    female: bool
    age: int
    first_day: pd.Timestamp
    trait: float
    state: np.ndarray

    @property
    def standard_age(self) -> float:
        return (self.age - (YOUNGEST + OLDEST) / 2) / ((OLDEST - YOUNGEST) / 12**0.5)


def open_weeks(settings: SimulatedSettings, loadings: Mapping[str, np.ndarray], *, windowed: bool) -> Cohort:
    """A sample for each person and week.

    Args:
        settings: The cohort's size and signals.
        loadings: For each modality, how factors become features, as [factor, feature].
        windowed: Whether windows will be cut from the person's days. If not, a sample has its own week.
    """
    people = [_draw_person(settings, number) for number in range(settings.people)]
    subjects = pd.concat([_questionnaires(settings, person) for person in people], ignore_index=True)
    place = {sample_id: divmod(row, settings.visits) for row, sample_id in enumerate(subjects["sample_id"])}
    scores = subjects.pop("score").set_axis(subjects["sample_id"])

    @lru_cache(maxsize=4)
    def days_of(number: int) -> dict[str, np.ndarray]:
        return {name: _daily_features(settings, people[number], own) for name, own in loadings.items()}

    def read(sample_id: str) -> dict[str, Recording]:
        number, week = place[sample_id]
        first, stop = (0, settings.visits * WEEK) if windowed else (week * WEEK, (week + 1) * WEEK)
        times, origin = np.arange(stop - first) * DAY, people[number].first_day.timestamp() + first * DAY
        return {
            name: Recording(_names(name, values.shape[1]), values[first:stop], times, origin)
            for name, values in days_of(number).items()
        }

    return Cohort(subjects, read, severity=Severity(scores, "phq9", CUTOFF, "PHQ-9", 0, HIGHEST_SCORE))


@lru_cache
def _names(modality: str, width: int) -> tuple[str, ...]:
    return tuple(f"{modality}_{index}" for index in range(width))


def _draw_person(settings: SimulatedSettings, number: int) -> Person:
    random = np.random.default_rng([settings.seed, number, 1])
    female, age = random.random() < settings.female_share, random.integers(YOUNGEST, OLDEST, endpoint=True)
    first_day, trait = FIRST_DAY + pd.Timedelta(days=random.integers(ENROLMENT_DAYS)), random.normal()
    state = random.normal(size=settings.visits)
    for week in range(1, settings.visits):
        state[week] = PERSISTENCE * state[week - 1] + (1 - PERSISTENCE**2) ** 0.5 * state[week]
    return Person(number, bool(female), int(age), first_day, trait, state)


def _questionnaires(settings: SimulatedSettings, person: Person) -> pd.DataFrame:
    """Each is answered on the last day of its week."""
    severity = settings.lasting_share**0.5 * person.trait + (1 - settings.lasting_share) ** 0.5 * person.state
    severity += settings.age_effect * person.standard_age + ndtri(settings.prevalence)
    severity += settings.gender_base_rate / LOG_ODDS_PER_DEVIATION * (person.female - 0.5)
    score = np.floor(CUTOFF + POINTS_PER_DEVIATION * severity).clip(0, HIGHEST_SCORE)
    name, weeks = f"sim{settings.seed}-{person.number:06d}", np.arange(1, settings.visits + 1)
    return pd.DataFrame(
        {
            "sample_id": [f"{name}@{week}" for week in weeks],
            "person_id": name,
            "label": (score >= CUTOFF).astype(int),
            "score": score,
            "label_time": person.first_day + pd.to_timedelta(weeks * WEEK - 1, unit="D"),
            "gender": "female" if person.female else "male",
            "age": person.age,
        }
    )


def _daily_features(settings: SimulatedSettings, person: Person, loadings: np.ndarray) -> np.ndarray:
    (factors, width), days = loadings.shape, settings.visits * WEEK
    random = np.random.default_rng([settings.seed, person.number, width, 1])
    level = random.normal(size=int(factors))
    level[LASTING] += settings.between_signal * person.trait
    level[AGE] += settings.age_signal * person.standard_age
    level[GENDER] += settings.gender_shift * (person.female - 0.5)
    daily = level + random.normal(size=(days, factors))
    daily[:, PASSING] += settings.within_signal * person.state.repeat(WEEK)
    values = (daily @ loadings + random.normal(0, FEATURE_NOISE, (days, width))).astype(np.float32)
    values[random.random(days) < settings.lost_days] = np.nan
    return values
