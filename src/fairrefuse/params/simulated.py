"""The simulator's parameters. docs/simulator.md gives the causal model."""

from typing import Annotated

from pydantic import Field

from fairrefuse.params.base import Amount, Count, Natural, Section, Share


class SimulatedSettings(Section):
    people: Annotated[Count, Field(ge=20, le=1_000_000)] = 961
    seed: Natural = 0
    female_share: Share = 0.66
    prevalence: Annotated[Share, Field(gt=0, lt=1)] = 0.45
    median_frames: Annotated[Count, Field(le=10_000)] = 64
    length_spread: Annotated[Amount, Field(le=2)] = 0.68
    gender_base_rate: Amount = 0.8
    gender_shift: Amount = 2.0
    gender_signal: Amount = 0.6
    shared_signal: Amount = 1.0
    dynamic_signal: Amount = 1.2
    quality_spread: Annotated[Amount, Field(le=2)] = 0.4
    lost_frames: Annotated[Share, Field(le=0.9)] = 0.15
    lost_faces: Annotated[Share, Field(le=0.9)] = 0.09
