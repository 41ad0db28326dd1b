"""What the export stage reads."""

from fairrefuse.params.base import Name, Section, View
from fairrefuse.params.ingest import ReadingSettings
from fairrefuse.params.methods import NeighbourCount, ProbeParams


class ModelSettings(Section):
    method: Name | None = None


class ExportedData(View):
    source: Name = "simulated"
    attribute: str = "gender"


class ExportedConsistency(View):
    k: NeighbourCount = 5


class ExportParams(ProbeParams):
    data: ExportedData = ExportedData()
    reading: ReadingSettings = ReadingSettings()
    consistency: ExportedConsistency = ExportedConsistency()
    model: ModelSettings = ModelSettings()
