"""Sentences on studies over time: the question asked, the windows, and change within people."""

import re
from collections.abc import Iterator

from fairrefuse.assessment.reliance import at_chance
from fairrefuse.assessment.results import Assessment
from fairrefuse.report.wording import counted, number, people, with_interval

_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}


def question(assessment: Assessment) -> Iterator[str]:
    """Said only where there could be another: a study that has several samples of a person, or windows."""
    timing, method = assessment.data.over_time, assessment.main_result
    if timing.split_by == "time":
        yield "The future of known people: it was trained on their earlier labels, and tested on later ones."
    elif assessment.kind == "study" and (timing.window or method.samples > method.people):
        yield "New people: nobody was tested by a model that was trained on them."
    yield from windows(assessment, "sees")


def windows(assessment: Assessment, verb: str) -> Iterator[str]:
    timing = assessment.data.over_time
    if timing.window and timing.gap:
        window, gap = _span(timing.window), _span(timing.gap)
        yield f"It is a forecast: each label {verb} the {window} that ended {gap} before it."
    elif timing.window:
        yield f"Of timed data, each label {verb} the {_span(timing.window)} up to it, and nothing later."
    if timing.usual_level:
        yield "The inputs include each feature's difference from the person's own earlier mean."


def _span(duration: str) -> str:
    """`14d` as 14 days."""
    if (match := re.fullmatch(r"(\d+)\s*([a-z]+)", duration.lower())) and match[2] in _UNITS:
        return counted(int(match[1]), _UNITS[match[2]])
    return duration


def within_people(assessment: Assessment) -> Iterator[str]:
    """Whether the model notices when someone gets worse, beside whether it tells people apart."""
    if not (result := assessment.within_people):
        return
    everyone = result.rows[0].estimates
    within, correlation = everyone["auc_within_people"], everyone["correlation_within_people"]
    if within.value is not None:
        between = everyone["auc_between_people"].value
        beside = "" if between is None else f", against {number(between)} between people"
        changed = people(result.people_who_changed)
        yield f"In the {changed} whose label changed, its AUC is {with_interval(within)}{beside}."
    if correlation.value is not None:
        between = everyone["correlation_between_people"].value
        beside = "" if between is None else f", and {number(between)} between"
        yield f"It correlates with severity at {with_interval(correlation)} within people{beside}."
    if within.value is None and correlation.value is None:
        yield f"Change within people cannot be measured: {within.reason}."
    elif (within.value is None or at_chance(within)) and not correlation.is_above(0):
        yield "It is not shown to notice when someone gets worse."
