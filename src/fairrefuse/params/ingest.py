"""What the ingest stage reads."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from fairrefuse.core import paths
from fairrefuse.params.base import (
    Amount,
    Modalities,
    Name,
    Natural,
    PluginValues,
    Section,
    Share,
    View,
    distinct,
)
from fairrefuse.params.extract import ExtractorPlugins, ExtractSettings
from fairrefuse.params.simulated import SimulatedSettings

FeatureSets = Annotated[list[Name], AfterValidator(distinct)]
Rate = Annotated[Amount, Field(ge=1e-6, le=1000)]


def _not_one(folds: int) -> int:
    if folds == 1:
        raise ValueError("use 0 for a single split, or 2 or more folds")
    return folds


def _flag_as_word(value: Any) -> Any:
    """YAML reads a bare `yes` as a flag."""
    return str(value).lower() if isinstance(value, bool) else value


def _increasing(numbers: list[float]) -> list[float]:
    if any(low >= high for low, high in pairwise(numbers)):
        raise ValueError("the numbers should increase")
    return numbers


def _text_encoding(name: str) -> str:
    try:
        b"    ".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError("it should be a text encoding, such as utf-8, cp1252 or utf-16") from None
    return name


Word = Annotated[str, BeforeValidator(_flag_as_word)]
Increasing = Annotated[list[float], Field(min_length=1), AfterValidator(_increasing)]


class SourceChoice(View):
    source: Name = "simulated"
    path: Path = paths.NO_PATH
    attribute: str = "gender"


class Cleaning(Section):
    """What training found in one modality: each feature's missing codes, and whether zeros pad it."""

    missing: dict[Word, list[float]] = Field(default={})
    padded: bool = False


class ReadingSettings(Section):
    """How a source's files are read. docs/sources.md describes every key."""

    strict: bool = False
    subjects_file: str | None = None
    id_column: str = "sample_id"
    person_column: str | None = None
    time_column: str | None = None
    time_format: str | None = None
    label_column: str = "label"
    positive_label: Annotated[str | None, BeforeValidator(_flag_as_word)] = None
    cutoff: Amount | None = None
    score_range: Annotated[Increasing, Field(min_length=2, max_length=2)] | None = None
    female_code: str | None = None
    groups: dict[Word, dict[Word, Word | None]] = Field(default={})
    bands: dict[Word, Increasing] = Field(default={})
    missing: list[Word] = Field(default=[])
    not_missing: list[Word] = Field(default=[])
    cleaning: dict[Name, Cleaning] = Field(default={})
    categories: list[Word] = Field(default=[])
    ignore: list[Word] = Field(default=[])
    keep: list[Word] = Field(default=[])
    accept: list[Word] = Field(default=[])
    where: dict[Word, Word] = Field(default={})
    trim_padding: bool = False
    encoding: Annotated[str, AfterValidator(_text_encoding)] = "utf-8"
    decimal: Literal["auto", "point", "comma"] = "auto"
    label_rule: Literal["score", "flag"] = "score"
    audio_features: FeatureSets = Field(default=[])
    visual_features: FeatureSets = Field(default=[])
    rate: Rate = 1.0
    array_rate: Rate = 1.0
    min_confidence: Share = 0.7
    participant_only: bool = True
    gender_file: Path = Path("gender.csv")
    _trained_where: Mapping[str, str] = PrivateAttr(default={})

    @property
    def trained_where(self) -> Mapping[str, str]:
        """The `where` of a model's training data, apart from the columns that `where` now names."""
        return {column: value for column, value in self._trained_where.items() if column not in self.where}

    def after_training_on(self, where: Mapping[str, str]) -> Self:
        """The settings for a model's new people, where `where` chose its training rows."""
        settings = self.model_copy()
        settings._trained_where = where
        return settings


class SourcePlugins(ExtractorPlugins):
    sources: PluginValues = Field(default={})


class IngestParams(View):
    modalities: Modalities = Field(default=["audio", "visual"])
    folds: Annotated[Natural, AfterValidator(_not_one)] = 0
    fold_by: str | None = None
    split_seed: Natural = 0
    data: SourceChoice = SourceChoice()
    reading: ReadingSettings = ReadingSettings()
    extract: dict[Name, ExtractSettings] = Field(default={})
    simulated: SimulatedSettings = SimulatedSettings()
    plugins: SourcePlugins = SourcePlugins()
    _expected: Mapping[str, Sequence[str]] = PrivateAttr(default={})
    _sequences: Mapping[str, bool] = PrivateAttr(default={})

    def expecting(
        self, features: Mapping[str, Sequence[str]], sequences: Mapping[str, bool] | None = None
    ) -> Self:
        """The parameters for reading new people, whose columns must become a model's `features`."""
        params = self.model_copy()
        params._expected, params._sequences = features, sequences or {}
        return params

    @property
    def for_a_model(self) -> bool:
        """Whether the people are only to be scored. They are not split, and may all lack a modality."""
        return bool(self._expected)

    def expected(self, modality: str) -> Sequence[str] | None:
        return self._expected.get(modality)

    def expects_sequence(self, modality: str) -> bool | None:
        return self._sequences.get(modality)

    @property
    def cross_validated(self) -> bool:
        return bool(self.folds or self.fold_by)

    @property
    def not_features(self) -> list[str]:
        """Columns that describe the person. A modality that repeats one is not trained on it."""
        named = [self.reading.label_column, self.reading.person_column, self.data.attribute]
        return ["label", "person_id", "split", *filter(None, named)]
