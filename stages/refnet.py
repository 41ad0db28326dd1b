"""Fit every fusion rule, and write one table of all methods' predictions."""

from fairrefuse.errors import exit_on_error
from fairrefuse.fusion.stage import fuse_runs
from fairrefuse.params.base import load_params
from fairrefuse.params.fusion import FusionParams

with exit_on_error():
    fuse_runs(load_params(FusionParams))
