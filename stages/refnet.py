"""Fit every fusion rule, and write one table of all methods' predictions."""

from fairrefuse.core.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.fusion import FusionParams
from fairrefuse.pipeline.fuse import fuse_runs

with exit_on_error():
    fuse_runs(load_params(FusionParams))
