"""Make the model that `fairrefuse predict` uses. With folds, it is fitted again on everyone."""

from fairrefuse.core import paths
from fairrefuse.params.base import load_params
from fairrefuse.params.export import ExportParams
from fairrefuse.pipeline.refit import export_model

export_model(load_params(ExportParams)).save(paths.MODEL)
