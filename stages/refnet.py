"""Fit every fusion rule, and write one table of all methods' predictions."""

from fairrefuse.config import load_params
from fairrefuse.steps.fuse import fuse_runs, warn_of_few_positives

warn_of_few_positives(fuse_runs(load_params()))
