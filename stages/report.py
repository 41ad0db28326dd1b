"""Predictions to metrics and the report."""

from fairrefuse.core.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.report import ReportParams
from fairrefuse.pipeline.report import write_report

with exit_on_error():
    write_report(load_params(ReportParams))
