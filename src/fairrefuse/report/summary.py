"""The findings in plain sentences. Each says only what its interval supports."""

from collections.abc import Iterator
from itertools import chain

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.reliance import at_chance, input_name, ranked_inputs, relied_on
from fairrefuse.assessment.results import Assessment, InputImportance
from fairrefuse.report import added_value, cautions, claims, fairness, over_time, severity_text
from fairrefuse.report.wording import counted, listed, number, percent, with_interval

# These open the page. The other topics open their own sections.
LEADING = (
    *("Question", "Accuracy", "Baseline", "What it adds", "Within people", "Estimates", "Relies on"),
    *(
        "Whom it fails",
        "Fairness",
        "To correct it",
        "Not decided",
        "Overrides",
        "Set aside",
        "Warnings",
        "Caution",
    ),
)


def summarise(assessment: Assessment) -> dict[str, str]:
    """A paragraph on each topic on which the assessment says something."""
    topics = {
        "Question": over_time.question(assessment),
        "Accuracy": _accuracy(assessment),
        "Baseline": claims.against_baseline(assessment),
        "What it adds": added_value.what_it_adds(assessment),
        "Within people": over_time.within_people(assessment),
        "Estimates": severity_text.estimates(assessment),
        "Relies on": _reliance(assessment),
        "Whom it fails": fairness.failures(assessment),
        "Fairness": fairness.verdicts(assessment),
        "To correct it": fairness.prices(assessment),
        "Not decided": chain(fairness.left_open(assessment), claims.none_drawn(assessment)),
        "Overrides": cautions.overrides(assessment.data),
        "Set aside": cautions.set_aside(assessment.data),
        "Warnings": cautions.data_warnings(assessment.data),
        "Caution": cautions.on_the_fit(assessment),
        "Scores": cautions.on_the_scores(assessment),
        "Ratios": fairness.other_ratios(assessment),
        "Severity": fairness.severity_gaps(assessment),
        "Inputs": _proxies(assessment),
        "Other attributes": fairness.other_attributes(assessment),
        "Other methods": cautions.on_other_methods(assessment),
        "Comparisons": claims.primary(assessment),
        "Exploratory": claims.exploratory(assessment),
    }
    return {topic: text for topic, sentences in topics.items() if (text := " ".join(sentences))}


def _accuracy(assessment: Assessment) -> Iterator[str]:
    name, method = assessment.main, assessment.main_result
    balanced, auc = method.performance["balanced_accuracy"], method.performance["auc"]
    if balanced.value is None:
        yield f"The balanced accuracy of {name} is undefined: {balanced.reason}."
        return
    ranking = "" if auc.value is None else f" and an AUC of {with_interval(auc)}"
    if (within := method.fairness.auc_within_groups.value) is not None and len(method.fairness.groups) > 1:
        ranking += f", or {number(within)} within groups"
    yield f"{name} has a balanced accuracy of {with_interval(balanced)}{ranking}."
    yield from _against_chance(assessment)
    yield from _errors_in_use(assessment)


def _against_chance(assessment: Assessment) -> Iterator[str]:
    metrics = assessment.main_result.metrics()
    if metrics["auc"].is_below(0.5):
        yield "It ranks people worse than chance, so any parity means little."
    elif at_chance(metrics["auc"]):
        yield "The model is at chance, as far as these people can show, so any parity may mean little."
    elif at_chance(metrics["balanced_accuracy"]):
        yield "Its decisions are not significantly better than chance, so any parity may mean little."
    if not at_chance(metrics["auc"]) and at_chance(metrics["auc_within_groups"]):
        attribute = assessment.attribute
        yield f"Within groups it is not shown to beat chance, so it may only be guessing {attribute}."


def _errors_in_use(assessment: Assessment) -> Iterator[str]:
    clinical, method = assessment.clinical, assessment.main_result
    everyone = (clinical.at_prevalence or clinical.samples)[0].estimates
    screened = "samples" if method.samples > method.people else "people"
    population = f"at a prevalence of {100 * clinical.prevalence:g}%" if clinical.prevalence else "like these"
    missed, alarms = everyone["missed_per_1000"].value, everyone["false_alarms_per_1000"].value
    if missed is not None and alarms is not None:
        yield (
            f"Per 1,000 {screened} {population}, it misses {counted(round(missed), 'case')} and raises "
            f"{counted(round(alarms), 'false alarm')}."
        )
    if everyone["ppv"].value is not None:
        yield f"Of those it flags, {percent(everyone['ppv'])} are positive."


def _reliance(assessment: Assessment) -> Iterator[str]:
    features, modalities = (ranked_inputs(assessment.importance.rows, whole=whole) for whole in (False, True))
    if not features:
        return
    if at_chance(assessment.main_result.performance["auc"]):
        yield "No input is shown to tell the label, as the model is not shown to beat chance."
        return
    if leaders := _with_falls(features):
        yield f"It relies most on {leaders}, by the fall in AUC when each is shuffled."
    else:
        yield (
            f"Shuffling lowers the AUC most for {input_name(features[0])}, by "
            f"{with_interval(features[0].label, 3)}, which is within chance."
        )
    if len(modalities) > 1 and (leaders := _with_falls(modalities)):
        yield f"Of whole modalities, it relies most on {leaders}."


def _with_falls(ranked: list[InputImportance]) -> str:
    """Of the first three inputs, those down to the last that matters beyond chance."""
    shown = ranked[:3]
    while shown and not shown[-1].label.is_above(0):
        shown.pop()
    return listed([f"{input_name(row)} ({_fall(row.label)})" for row in shown])


def _fall(fall: Estimate) -> str:
    return number(fall.value, 3) + ("" if fall.is_above(0) else ", within chance")


def _proxies(assessment: Assessment) -> Iterator[str]:
    rows = assessment.importance.rows
    for_label = [] if at_chance(assessment.main_result.performance["auc"]) else relied_on(rows, "label")[:5]
    for_attribute = relied_on(rows, "attribute")[:5]
    if for_label:
        yield f"Of the inputs shown to matter, {assessment.main} relies most on {listed(for_label[:3])}."
    if for_attribute:
        yield f"A person's {assessment.attribute} shows most through {listed(for_attribute[:3])}."
    if both := [name for name in for_label if name in for_attribute]:
        yield f"Among the first five for both, and so a possible proxy: {listed(both)}."
