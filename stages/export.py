"""Make the model that `fairrefuse predict` uses. With folds, it is fitted again on everyone."""

from fairrefuse.base import paths
from fairrefuse.config import load_params
from fairrefuse.steps.refit import export_model

export_model(load_params()).save(paths.MODEL)
