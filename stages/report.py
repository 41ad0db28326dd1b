"""Predictions to metrics and the report."""

from fairrefuse.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.report import ReportParams
from fairrefuse.report.stage import write_report

with exit_on_error():
    write_report(load_params(ReportParams))
