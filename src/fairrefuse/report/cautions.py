"""Sentences on what limits the findings: the data, the fit and the scores."""

from collections.abc import Iterator, Mapping

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.report.tables import main_methods, method_details
from fairrefuse.report.wording import counted, listed, with_interval

FEWEST_FITTING_POSITIVES = 20
# Each topic of the Findings quotes up to about this many characters. The Data section has the rest.
QUOTED_CHARACTERS = 300
# These can void a result. Those at the end are said elsewhere in the Findings, or only shrink the cohort.
_FIRST = ("overlap", "person", "duplicate", "cop", "shortcut", "predicts_label", "fitting", "shift", "gender")
_LAST = ("dissolved_split", "no_label", "unknown_group", "unlisted", "ignored_columns", "unused_files")


def overrides(results: Metrics) -> Iterator[str]:
    """Every parameter that overruled a safe default is named, however many there are."""
    if overruled := results["data"].get("overrides"):
        parameters = list(dict.fromkeys(f"`{override['parameter']}`" for override in overruled))
        yield f"The user overruled a safe default with {listed(parameters, most=len(parameters))}."
        yield from _quoted([override["message"] for override in overruled], "override")


def set_aside(results: Metrics) -> Iterator[str]:
    return _quoted([entry["message"] for entry in results["data"].get("set_aside", ())], "such decision")


def data_warnings(results: Metrics) -> Iterator[str]:
    def urgency(finding: Metrics) -> int:
        kind = finding["kind"]
        return next((n for n, part in enumerate(_FIRST) if part in kind), len(_FIRST) + (kind in _LAST))

    data = results["data"]
    said = {entry["message"] for topic in ("overrides", "set_aside") for entry in data.get(topic, ())}
    warnings = [
        finding for finding in data["findings"] if finding["warning"] and finding["message"] not in said
    ]
    warnings.sort(key=urgency)
    # Show one warning of each kind before a second of any kind.
    firsts = {finding["kind"]: finding for finding in reversed(warnings)}
    warnings.sort(key=lambda finding: finding is not firsts[finding["kind"]] or finding["kind"] in _LAST)
    return _quoted([finding["message"] for finding in warnings], "warning")


def _quoted(messages: list[str], noun: str) -> Iterator[str]:
    quoted = 1
    while quoted < len(messages) and sum(map(len, messages[: quoted + 1])) <= QUOTED_CHARACTERS:
        quoted += 1
    yield from messages[:quoted]
    if len(messages) > quoted:
        yield f"See Data for {counted(len(messages) - quoted, f'more {noun}')}."


def on_the_fit(results: Metrics) -> Iterator[str]:
    details = method_details(main_methods(results))
    if results["split"] == "validation":
        yield "With no test labels, these people were also used for selection, so results are optimistic."
    if results["kind"] == "study" and results["data"]["official_split"] == "dissolved":
        yield "Folds replace the official split, so published results are on other people."
    yield from _missing_correction(results)
    if _misstated_risk(results) or (results["model"] and not _calibrated(results)):
        yield "Do not read its scores as risks: see Clinical figures."
    yield from _on_methods({results["main"]: details[results["main"]]}, results["attribute"])


def _missing_correction(results: Metrics) -> Iterator[str]:
    method, model = results["main"], results["model"] or {}
    details = results["methods"][method]["details"]
    if details["strength"] == 0 or details["rule"] != "plus":
        return
    correction = details.get("correction") or {"runs": 0, "runs_corrected": 0}
    cause = "the gap in training was within chance, a group was too small, or the features do not reveal it"
    if skipped := correction["runs"] - correction["runs_corrected"]:
        runs = f" in {skipped} of {correction['runs']} runs" if correction["runs_corrected"] else ""
        yield f"{method} applied no correction{runs}: {cause}."
    if model.get("corrected") == [] and (correction["runs_corrected"] or not skipped):
        yield "The exported fit has no correction for groups."
    elif model.get("corrected") and skipped:
        yield "The exported fit does have a correction."


def on_other_methods(results: Metrics) -> Iterator[str]:
    details = method_details(main_methods(results))
    del details[results["main"]]
    return _on_methods(details, results["attribute"])


def _on_methods(details: Mapping[str, Metrics], attribute: str) -> Iterator[str]:
    fitted_on: dict[int, list[str]] = {}
    for name, found in details.items():
        if (positives := found["fitting_positives"]) is not None and positives < FEWEST_FITTING_POSITIVES:
            fitted_on.setdefault(positives, []).append(name)
    for positives, names in sorted(fitted_on.items()):
        verb, people = (
            "was" if len(names) == 1 else "were",
            counted(positives, "positive person", "positive people"),
        )
        yield f"{listed(names)} {verb} fitted on only {people}."
    if needing_group := [name for name, found in details.items() if found["needs_group"]]:
        yield f"A person's {attribute} must be known to predict with {listed(needing_group)}."


def on_the_scores(results: Metrics) -> Iterator[str]:
    method, model = results["main"], results["model"]
    if _calibrated(results):
        yield f"The scores of {method} were calibrated without test people, at the training prevalence."
    elif model:
        last_fit = {"ensemble": "train", "stacking": "fusion", "refnet": "fusion"}.get(model["rule"])
        balanced = model["settings"].get(last_fit, {}).get("balanced")
        cause = "come from a class-balanced loss" if balanced else "were not calibrated"
        yield f"The scores of {method} {cause}, so they are not risks."
    yield from _misstated_risk(results)


def _calibrated(results: Metrics) -> bool:
    details = results["methods"][results["main"]]["details"]
    return details.get("calibrated", details["rule"] == "plus")


def _misstated_risk(results: Metrics) -> list[str]:
    """Only faults whose whole interval is beyond a trifle."""
    everyone = results["clinical"]["samples"][0]
    slope, intercept = everyone["calibration_slope"], everyone["calibration_intercept"]
    faults = []
    if intercept["value"] is not None and (intercept["high"] < -0.1 or intercept["low"] > 0.1):
        verb = "overstate" if intercept["value"] < 0 else "understate"
        faults.append(f"Here the scores {verb} the risk: the intercept is {with_interval(intercept)}.")
    if slope["value"] is not None and (slope["high"] < 0.9 or slope["low"] > 1.1):
        fault = "too extreme" if slope["value"] < 1 else "too close together"
        faults.append(f"As risks they are {fault}: the slope is {with_interval(slope)}.")
    return faults
