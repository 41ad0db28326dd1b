"""Gather one fitted method into the model that `fairrefuse predict` uses."""

from fairrefuse.deploy.export import export_model
from fairrefuse.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.export import ExportParams

with exit_on_error():
    export_model(load_params(ExportParams))
