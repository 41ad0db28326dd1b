"""What the report stage reads."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fairrefuse.params.base import Count, Modalities, Name, Section, View, distinct


class ReportSettings(Section):
    tracked: Annotated[list[Name], AfterValidator(distinct)] = Field(
        default=["fairrefuse", "stacking", "ensemble", "constant"]
    )


class ReportedData(View):
    attribute: str = "gender"
    reference: str | None = None


class ReportedConsistency(View):
    k: Count = 5


class ReportParams(View):
    modalities: Modalities = Field(default=["audio", "visual"])
    data: ReportedData = ReportedData()
    consistency: ReportedConsistency = ReportedConsistency()
    report: ReportSettings = ReportSettings()
