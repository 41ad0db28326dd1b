"""Gather one fitted method into the model that `fairrefuse predict` uses."""

from fairrefuse.core.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.export import ExportParams
from fairrefuse.pipeline.export import export_model

with exit_on_error():
    export_model(load_params(ExportParams))
