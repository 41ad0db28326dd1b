"""What the ingest stage reads."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from fairrefuse import layout
from fairrefuse.params.base import Amount, Modalities, Name, Natural, Section, View
from fairrefuse.params.simulated import SimulatedSettings


def _not_one(folds: int) -> int:
    if folds == 1:
        raise ValueError("use 0 for a single split, or 2 or more folds")
    return folds


def _flag_as_word(value: Any) -> Any:
    """YAML reads a bare `yes` as a flag."""
    return str(value).lower() if isinstance(value, bool) else value


class SourceChoice(View):
    source: Name = "simulated"
    path: Path = layout.NO_PATH
    attribute: str = "gender"


class ReadingSettings(Section):
    """How a source's files are read. docs/sources.md describes every key."""

    strict: bool = False
    id_column: str = "sample_id"
    label_column: str = "label"
    positive_label: Annotated[str | None, BeforeValidator(_flag_as_word)] = None
    cutoff: Amount | None = None
    female_code: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"


class IngestParams(View):
    modalities: Modalities = Field(default=["audio", "visual"])
    folds: Annotated[Natural, AfterValidator(_not_one)] = 0
    split_seed: Natural = 0
    data: SourceChoice = SourceChoice()
    reading: ReadingSettings = ReadingSettings()
    simulated: SimulatedSettings = SimulatedSettings()
