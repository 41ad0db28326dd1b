"""What the extract stage reads."""

from pathlib import Path
from typing import Annotated, Literal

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
    speaker: str | Annotated[list[str], Field(min_length=1)] | None = "participant"
    model: str | None = None
    revision: str | None = None
    plain_pooling: bool = False
    layer: Natural | None = None
    transcriber: str | None = None
    transcriber_revision: str | None = None
    language: str | None = None


class DataPlace(View):
    source: Name = "simulated"
    path: Path = paths.NO_PATH


class FileReading(View):
    """The keys of `reading` that apply to recordings, transcripts and segments."""

    id_column: str = "sample_id"
    encoding: str = "utf-8"
    decimal: Literal["auto", "point", "comma"] = "auto"
    ignore: list[str] = Field(default=[])


class ExtractorPlugins(View):
    extractors: PluginValues = Field(default={})


class ExtractParams(View):
    extract: dict[Name, ExtractSettings] = Field(default={})
    modalities: Modalities = Field(default=["audio", "visual"])
    data: DataPlace = DataPlace()
    reading: FileReading = FileReading()
    plugins: ExtractorPlugins = ExtractorPlugins()
