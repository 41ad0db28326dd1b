"""What the extract stage reads."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from fairrefuse.core import paths
from fairrefuse.params.base import Amount, Count, Modalities, Name, Natural, PluginValues, Section, View


class ExtractSettings(Section):
    """How one modality is made from recordings or transcripts. docs/recordings.md describes every key."""

    extractor: Name = "voice"
    folder: str | None = None
    rate: Annotated[Amount, Field(ge=0.001, le=100)] = 1.0
    channel: Count | None = None
    segments: str | None = None
    speaker: str | None = "participant"
    model: str | None = None
    revision: str | None = None
    layer: Natural | None = None
    transcriber: str | None = None
    transcriber_revision: str | None = None
    language: str | None = None


class DataPlace(View):
    source: Name = "simulated"
    path: Path = paths.NO_PATH


class IdColumn(View):
    id_column: str = "sample_id"


class ExtractorPlugins(View):
    extractors: PluginValues = Field(default={})


class ExtractParams(View):
    extract: dict[Name, ExtractSettings] = Field(default={})
    modalities: Modalities = Field(default=["audio", "visual"])
    data: DataPlace = DataPlace()
    reading: IdColumn = IdColumn()
    plugins: ExtractorPlugins = ExtractorPlugins()
