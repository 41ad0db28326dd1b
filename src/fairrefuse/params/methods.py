"""What the embed, consistency and probe stages read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fairrefuse.params.base import Count, Modalities, Name, Section, Seeds, View, distinct

Names = Annotated[list[Name], AfterValidator(distinct)]
NeighbourCount = Annotated[Count, Field(le=1000)]


class MethodParams(View):
    seeds: Seeds = Field(default=[0])
    methods: dict[Name, Annotated[Names, Field(min_length=1)]] = Field(
        default={"plain": ["stacking", "ensemble", "plus"], "cid": ["refnet"]}, min_length=1
    )


class ProbeParams(MethodParams):
    modalities: Modalities = Field(default=["audio", "visual"])


Sweep = Annotated[list[NeighbourCount], AfterValidator(distinct)]


class ConsistencySettings(Section):
    k: NeighbourCount = 5
    space: Literal["embedding", "inputs"] = "embedding"
    soft: bool = False
    search: Literal["exact", "approximate"] = "exact"
    sweep: Sweep = Field(default=[])


class ConsistencyParams(MethodParams):
    consistency: ConsistencySettings = ConsistencySettings()
