"""Refuse a wrong parameter before anything else runs."""

from fairrefuse.params.base import load_params
from fairrefuse.params.study import StudyParams
from fairrefuse.pipeline.validate import validate

validate(load_params(StudyParams))
