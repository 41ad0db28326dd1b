"""Refuse a wrong parameter before anything else runs."""

from fairrefuse.core.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.study import StudyParams
from fairrefuse.pipeline.validate import check_plan, hide_inputs, write_plan

with exit_on_error():
    params = load_params(StudyParams)
    check_plan(params)
    hide_inputs(params)
    write_plan(params)
