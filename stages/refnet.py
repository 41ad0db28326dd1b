"""Fit every fusion rule, and write one table of all methods' predictions."""

from fairrefuse.params.base import load_params
from fairrefuse.params.fusion import FusionParams
from fairrefuse.pipeline.fuse import fuse_runs, warn_of_few_positives

warn_of_few_positives(fuse_runs(load_params(FusionParams)))
