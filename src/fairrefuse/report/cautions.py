"""Sentences on what limits the findings: the data, the fit and the scores."""

from collections.abc import Iterator, Mapping

from fairrefuse.assessment.descriptions import DataDescription, MethodDetails, Note
from fairrefuse.assessment.results import Assessment
from fairrefuse.report.selection import main_methods
from fairrefuse.report.wording import counted, listed, with_interval

FEWEST_FITTING_POSITIVES = 20
# Each topic of the Findings quotes up to about this many characters. The Data section has the rest.
QUOTED_CHARACTERS = 300
# These can void a result. Those at the end are said elsewhere in the Findings, or only shrink the cohort.
_FIRST = ("overlap", "person", "duplicate", "cop", "shortcut", "predicts_label", "fitting", "shift", "gender")
_LAST = ("dissolved_split", "no_label", "unknown_group", "unlisted", "ignored_columns", "unused_files")


def overrides(data: DataDescription) -> Iterator[str]:
    """Every parameter that overruled a safe default is named, however many there are."""
    if data.overrides:
        parameters = list(dict.fromkeys(f"`{override.parameter}`" for override in data.overrides))
        yield f"The user overruled a safe default with {listed(parameters, most=len(parameters))}."
        yield from _quoted([override.message for override in data.overrides], "override")


def set_aside(data: DataDescription) -> Iterator[str]:
    return _quoted([decision.message for decision in data.set_aside], "such decision")


def data_warnings(data: DataDescription) -> Iterator[str]:
    said = {decision.message for decision in (*data.overrides, *data.set_aside)}
    warnings = sorted(
        (note for note in data.findings if note.warning and note.message not in said), key=_urgency
    )
    # Show one warning of each kind before a second of any kind.
    firsts = {note.kind: note for note in reversed(warnings)}
    warnings.sort(key=lambda note: note is not firsts[note.kind] or note.kind in _LAST)
    return _quoted([note.message for note in warnings], "warning")


def _urgency(note: Note) -> int:
    places = (place for place, part in enumerate(_FIRST) if part in note.kind)
    return next(places, len(_FIRST) + (note.kind in _LAST))


def _quoted(messages: list[str], noun: str) -> Iterator[str]:
    quoted = 1
    while quoted < len(messages) and sum(map(len, messages[: quoted + 1])) <= QUOTED_CHARACTERS:
        quoted += 1
    yield from messages[:quoted]
    if len(messages) > quoted:
        yield f"See Data for {counted(len(messages) - quoted, f'more {noun}')}."


def on_the_fit(assessment: Assessment) -> Iterator[str]:
    if assessment.split == "validation":
        yield "With no test labels, these people were also used for selection, so results are optimistic."
    if assessment.kind == "study" and assessment.data.official_split == "dissolved":
        yield "Folds replace the official split, so published results are on other people."
    yield from _missing_correction(assessment)
    if _misstated_risk(assessment) or (assessment.model and not _calibrated(assessment)):
        yield "Do not read its scores as risks: see Clinical figures."
    yield from _on_methods({assessment.main: assessment.main_result.details}, assessment.attribute)


def _missing_correction(assessment: Assessment) -> Iterator[str]:
    details = assessment.main_result.details
    if details.strength == 0 or details.rule != "plus":
        return
    runs, corrected = (
        (details.correction.runs, details.correction.runs_corrected) if details.correction else (0, 0)
    )
    cause = "no two groups were large enough in training, or the features do not reveal them"
    if skipped := runs - corrected:
        share = f" in {skipped} of {runs} runs" if corrected else ""
        yield f"{assessment.main} applied no correction{share}: {cause}."
    exported = assessment.model.corrected if assessment.model else None
    if exported == [] and (corrected or not skipped):
        yield "The exported fit has no correction for groups."
    elif exported and skipped:
        yield "The exported fit does have a correction."


def on_other_methods(assessment: Assessment) -> Iterator[str]:
    others = {
        name: method.details for name, method in main_methods(assessment).items() if name != assessment.main
    }
    return _on_methods(others, assessment.attribute)


def _on_methods(methods: Mapping[str, MethodDetails], attribute: str) -> Iterator[str]:
    fitted_on: dict[int, list[str]] = {}
    for name, details in methods.items():
        if details.fitting_positives is not None and details.fitting_positives < FEWEST_FITTING_POSITIVES:
            fitted_on.setdefault(details.fitting_positives, []).append(name)
    for positives, names in sorted(fitted_on.items()):
        verb = "was" if len(names) == 1 else "were"
        people = counted(positives, "positive person", "positive people")
        yield f"{listed(names)} {verb} fitted on only {people}."
    if needing_group := [name for name, details in methods.items() if details.needs_group]:
        yield f"A person's {attribute} must be known to predict with {listed(needing_group)}."


def on_the_scores(assessment: Assessment) -> Iterator[str]:
    method, model = assessment.main, assessment.model
    if _calibrated(assessment):
        yield f"The scores of {method} were calibrated without test data, at the training prevalence."
    elif model:
        last_fit = {"ensemble": "train", "stacking": "fusion", "refnet": "fusion"}.get(model.rule, "")
        balanced = model.settings.get(last_fit, {}).get("balanced")
        cause = "come from a class-balanced loss" if balanced else "were not calibrated"
        yield f"The scores of {method} {cause}, so they are not risks."
    yield from _misstated_risk(assessment)


def _calibrated(assessment: Assessment) -> bool:
    details = assessment.main_result.details
    return details.rule == "plus" if details.calibrated is None else details.calibrated


def _misstated_risk(assessment: Assessment) -> list[str]:
    """Only faults whose whole interval is beyond a trifle."""
    everyone = assessment.clinical.samples[0].estimates
    slope, intercept = everyone["calibration_slope"], everyone["calibration_intercept"]
    faults = []
    if intercept.is_below(-0.1) or intercept.is_above(0.1):
        verb = "overstate" if intercept.is_below(0) else "understate"
        faults.append(f"Here the scores {verb} the risk: the intercept is {with_interval(intercept)}.")
    if slope.is_below(0.9) or slope.is_above(1.1):
        fault = "too extreme" if slope.is_below(1) else "too close together"
        faults.append(f"As risks they are {fault}: the slope is {with_interval(slope)}.")
    return faults
