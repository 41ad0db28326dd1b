"""Predictions to metrics and the report."""

from fairrefuse.params.base import load_params
from fairrefuse.params.report import ReportParams
from fairrefuse.pipeline.report import write_report

write_report(load_params(ReportParams))
