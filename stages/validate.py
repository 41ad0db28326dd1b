"""Refuse a wrong parameter before anything else runs."""

from fairrefuse.config import load_params
from fairrefuse.steps.validate import validate

validate(load_params())
