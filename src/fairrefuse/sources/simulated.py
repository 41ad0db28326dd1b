"""An invented audio-visual cohort with D-Vlog's feature widths. docs/simulator.md gives the causal model."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, SimulatedSettings
from fairrefuse.sources.corpora.simulated_weeks import open_weeks

SURVEYED_SAMPLES = 0  # it makes no codes and no padding
WIDTHS = {"audio": 25, "visual": 136}
FACTORS = 8
SHARED, FEMALE_SIGN, MALE_SIGN, GENDER = range(4)
EXPRESSIVE = slice(4, FACTORS)
# The share of the gender shift that lies along the shared sign of depression, and so mimics it.
OVERLAP = 0.2
AMPLITUDE_SPREAD = 0.4
SMOOTHING_FRAMES = 3
FRAME_NOISE = 0.5
LOSS_BURST_FRAMES = 8
SKEWED_AUDIO_FEATURES = slice(0, 5)
SHORTEST = 8


@dataclass(frozen=True)
class Person:
    number: int
    female: bool
    depressed: bool
    frames: int


def preset(path: Path | None) -> dict[str, Any]:
    if path is not None:
        raise FairReFuseError("`simulated` reads no files. Leave the path out.")
    return {"modalities": list(WIDTHS)}


def open_cohort(params: Params, *, labelled: bool = True) -> Cohort:
    if unknown := [name for name in params.modalities if name not in WIDTHS]:
        raise FairReFuseError(f"`modalities` names {unknown}, but `simulated` has {list(WIDTHS)}.")
    settings = params.simulated
    note = Finding("simulated", "These people are simulated: no result here describes real people.", False)
    if settings.visits > 1:
        loadings = {name: _loadings(name) for name in params.modalities}
        return replace(open_weeks(settings, loadings, windowed=bool(params.reading.window)), findings=[note])
    # A seed of its own for everyone: a larger cohort extends a smaller one.
    people = {f"sim{settings.seed}-{n:06d}": _draw_person(settings, n) for n in range(settings.people)}
    subjects = pd.DataFrame(
        {
            "sample_id": list(people),
            "label": [int(person.depressed) for person in people.values()],
            "gender": ["female" if person.female else "male" for person in people.values()],
        }
    )

    def read(sample_id: str) -> dict[str, Recording]:
        drawn = {name: _record(settings, people[sample_id], name) for name in params.modalities}
        return {name: recording for name, recording in drawn.items() if recording is not None}

    return Cohort(subjects, read, [note])


def _draw_person(settings: SimulatedSettings, number: int) -> Person:
    random = np.random.default_rng([settings.seed, number, 0])
    female = random.random() < settings.female_share
    log_odds = np.log(settings.prevalence / (1 - settings.prevalence))
    log_odds += settings.gender_base_rate * (female - 0.5)
    depressed = random.logistic() < log_odds
    frames = round(settings.median_frames * random.lognormal(sigma=settings.length_spread))
    return Person(number, female, bool(depressed), max(SHORTEST, frames))


@cache
def _loadings(modality: str) -> np.ndarray:
    """How factors become features. No parameter changes it: every seed samples one population."""
    width = WIDTHS[modality]
    return np.random.default_rng(width).normal(size=(FACTORS, width)).astype(np.float32) / FACTORS**0.5


def _record(settings: SimulatedSettings, person: Person, modality: str) -> Recording | None:
    width = WIDTHS[modality]
    random = np.random.default_rng([settings.seed, person.number, width])
    if modality == "visual" and random.random() < settings.lost_faces:
        return None
    quality = random.lognormal(-(settings.quality_spread**2) / 2, settings.quality_spread)
    sign = quality * (person.depressed - 0.5)
    shift = settings.gender_shift * (person.female - 0.5)

    level = random.normal(size=FACTORS)
    level[SHARED] += settings.shared_signal * sign + OVERLAP * shift
    level[FEMALE_SIGN if person.female else MALE_SIGN] += settings.gender_signal * sign
    level[GENDER] += (1 - OVERLAP**2) ** 0.5 * shift

    steps = random.normal(size=(person.frames + SMOOTHING_FRAMES - 1, FACTORS))
    motion = sum(steps[lag : lag + person.frames] for lag in range(SMOOTHING_FRAMES)) / SMOOTHING_FRAMES**0.5
    # Flat affect: depression damps movement about the mean, and leaves the mean where it was.
    motion[:, EXPRESSIVE] *= np.exp(AMPLITUDE_SPREAD * (random.normal() - settings.dynamic_signal * sign))

    values = (level + motion).astype(np.float32) @ _loadings(modality)
    values += random.standard_normal(values.shape, dtype=np.float32) * np.float32(FRAME_NOISE / quality)
    if modality == "audio":
        values[:, SKEWED_AUDIO_FEATURES] = np.exp(values[:, SKEWED_AUDIO_FEATURES].clip(max=30) / 2)
    else:
        lost = random.random(person.frames // LOSS_BURST_FRAMES + 1) < settings.lost_frames
        values[np.repeat(lost, LOSS_BURST_FRAMES)[: person.frames]] = np.nan
    features = tuple(f"{modality}_{index}" for index in range(width))
    return Recording(features, values, np.arange(person.frames, dtype=np.float64))
