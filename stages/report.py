"""Predictions to metrics and the report."""

from fairrefuse.config import load_params
from fairrefuse.steps.report import write_report

write_report(load_params())
