"""Gather one fitted method into the model that `fairrefuse predict` uses."""

from fairrefuse.core import paths
from fairrefuse.params.base import load_params
from fairrefuse.params.export import ExportParams
from fairrefuse.pipeline.export import gather_model

gather_model(load_params(ExportParams)).save(paths.MODEL)
