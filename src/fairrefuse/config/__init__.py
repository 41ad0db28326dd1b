"""The schema of params.yaml: every key with its type, its one default and its description.

`Params` is the whole file, and each of its blocks has a module. A key's docstring is its only description:
the options' help, the shipped params.yaml and docs/parameters.md follow from it (`make reference`).
"""

from fairrefuse.config.data import DataSettings
from fairrefuse.config.extract import ExtractSettings
from fairrefuse.config.fusion import Baseline, ConsistencySettings, FusionSettings, PlusSettings, Rows
from fairrefuse.config.params import MODEL_SETTINGS, ModelSettings, Params, PluginSettings
from fairrefuse.config.parsing import load_params, parse_params, parse_params_file
from fairrefuse.config.reading import ReadingSettings
from fairrefuse.config.report import ComparedFigure, Comparison, ReportSettings
from fairrefuse.config.simulated import SimulatedSettings
from fairrefuse.config.training import EncoderSettings, TrainSettings
from fairrefuse.config.types import Amount, Count, Name, Natural, Section, Share, View

__all__ = [
    "MODEL_SETTINGS",
    "Amount",
    "Baseline",
    "ComparedFigure",
    "Comparison",
    "ConsistencySettings",
    "Count",
    "DataSettings",
    "EncoderSettings",
    "ExtractSettings",
    "FusionSettings",
    "ModelSettings",
    "Name",
    "Natural",
    "Params",
    "PluginSettings",
    "PlusSettings",
    "ReadingSettings",
    "ReportSettings",
    "Rows",
    "Section",
    "Share",
    "SimulatedSettings",
    "TrainSettings",
    "View",
    "load_params",
    "parse_params",
    "parse_params_file",
]
