"""What the evaluate stage reads. The model itself says how a cohort's files are read."""

from pathlib import Path

from pydantic import Field

from fairrefuse.params.base import Name, View
from fairrefuse.params.report import ReportSettings


class NamedCohorts(View):
    cohorts: dict[Name, Path] = Field(default={})


class Reference(View):
    reference: str | None = None


class Accepted(View):
    accept: list[str] = Field(default=[])


class EvaluateParams(NamedCohorts):
    reading: Accepted = Accepted()
    data: Reference = Reference()
    report: ReportSettings = ReportSettings()
