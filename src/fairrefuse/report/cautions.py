"""Sentences on what limits the findings: the data, the fit and the scores."""

from collections.abc import Iterator, Mapping

from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.report.tables import main_methods, method_details
from fairrefuse.report.wording import counted, listed, with_interval

FEWEST_FITTING_POSITIVES = 20
# The Findings quote warnings up to about this many characters. The Data section has them all.
QUOTED_CHARACTERS = 420
# These can void a result. Those at the end are said elsewhere in the Findings, or only shrink the cohort.
_FIRST = ("overlap", "person", "duplicate", "cop", "shortcut", "predicts_label", "fitting", "shift", "gender")
_LAST = ("small_cells", "dissolved_split", "no_label", "unknown_group", "unlisted", "ignored_columns")


def data_warnings(results: Metrics) -> Iterator[str]:
    def urgency(finding: Metrics) -> int:
        kind = finding["kind"]
        return next((n for n, part in enumerate(_FIRST) if part in kind), len(_FIRST) + (kind in _LAST))

    # Each kind is heard once before any is heard again.
    ranked = sorted((it for it in results["data"]["findings"] if it["warning"]), key=urgency)
    firsts = {it["kind"]: it for it in reversed(ranked)}
    ranked.sort(key=lambda it: it is not firsts[it["kind"]] or it["kind"] in _LAST)
    warnings = [it["message"] for it in ranked]
    quoted = 1
    while quoted < len(warnings) and sum(map(len, warnings[: quoted + 1])) <= QUOTED_CHARACTERS:
        quoted += 1
    yield from warnings[:quoted]
    if len(warnings) > quoted:
        yield f"See Data for {counted(len(warnings) - quoted, 'more warning')}."


def on_the_fit(results: Metrics) -> Iterator[str]:
    details = method_details(main_methods(results))
    if results["split"] == "validation":
        yield "With no test labels, these people were also used for selection, so results are optimistic."
    if results["data"]["official_split"] == "dissolved":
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
    cause = "the training people's gap was within chance, or their features do not reveal the group"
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
        balanced = any(model["settings"].get(part, {}).get("balanced") for part in ("train", "fusion"))
        cause = "come from a class-balanced loss" if balanced else "were not calibrated"
        yield f"The scores of {method} {cause}, so they are not risks. Its decisions do not depend on that."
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
