"""Metrics, intervals and verdicts: pure functions of a predictions table."""
