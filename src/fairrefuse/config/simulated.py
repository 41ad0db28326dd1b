"""The `simulated` block. docs/simulator.md gives the causal model."""

from typing import Annotated

from pydantic import Field

from fairrefuse.config.types import Amount, Count, Natural, Settings, Share


class SimulatedSettings(Settings):
    people: Annotated[Count, Field(ge=20, le=1_000_000)] = 961
    """The cohort's size. A larger cohort extends a smaller one."""
    seed: Natural = 0
    """Another seed draws new people from the same population."""
    female_share: Share = 0.66
    """The share of women."""
    prevalence: Annotated[Share, Field(gt=0, lt=1)] = 0.45
    """The prevalence before the effect of gender."""
    median_frames: Annotated[Count, Field(le=10_000)] = 64
    """The median length of a recording. It is short for speed: D-Vlog's is 473."""
    length_spread: Annotated[Amount, Field(le=2)] = 0.68
    """The standard deviation of log length."""
    gender_base_rate: Amount = 0.8
    """The effect of gender on the rate of depression."""
    gender_shift: Amount = 2.0
    """The effect of gender on the features."""
    gender_signal: Amount = 0.6
    """The signal of depression that differs by gender."""
    shared_signal: Amount = 1.0
    """The signal of depression that both genders share."""
    dynamic_signal: Amount = 1.2
    """The signal of depression in how the features change."""
    quality_spread: Annotated[Amount, Field(le=2)] = 0.4
    """The standard deviation of log recording quality."""
    lost_frames: Annotated[Share, Field(le=0.9)] = 0.15
    """The share of visual frames that are masked."""
    lost_faces: Annotated[Share, Field(le=0.9)] = 0.09
    """The share of people without video."""
    visits: Annotated[Count, Field(le=520)] = 1
    """Each person's weekly questionnaires. From 2, the cohort is followed over time with a row of features a
    day. It then ignores the keys of frames, quality and signals above, and uses those below."""
    lasting_share: Share = 0.6
    """The share of severity's variance that lasts. The rest comes and goes within a person."""
    between_signal: Amount = 1.0
    """The signal of a person's lasting severity."""
    within_signal: Amount = 0.5
    """The signal of a week's departure from it."""
    age_effect: Amount = 0.3
    """The effect of age on severity, in standard deviations of each."""
    age_signal: Amount = 1.0
    """The effect of age on the features."""
    lost_days: Annotated[Share, Field(le=0.9)] = 0.15
    """The share of days without features."""
