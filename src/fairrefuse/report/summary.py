"""The findings in plain sentences. Each says only what its interval supports."""

from collections.abc import Iterator
from itertools import chain

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.reliance import Row, at_chance, input_name, ranked_inputs, relied_on
from fairrefuse.report import cautions, claims, fairness
from fairrefuse.report.wording import counted, listed, number, percent, with_interval

# These open the page. The other topics open their own sections.
LEADING = (
    *("Accuracy", "Baseline", "Relies on", "Whom it fails", "Fairness", "Not decided"),
    *("Overrides", "Set aside", "Warnings", "Caution"),
)


def summarise(results: Metrics) -> list[dict[str, str]]:
    """A `topic` and its `text`, for each topic on which these results say something."""
    topics = {
        "Accuracy": _accuracy(results),
        "Baseline": claims.against_baseline(results),
        "Relies on": _reliance(results),
        "Whom it fails": fairness.failures(results),
        "Fairness": fairness.verdicts(results),
        "Not decided": chain(fairness.left_open(results), claims.none_drawn(results)),
        "Overrides": cautions.overrides(results),
        "Set aside": cautions.set_aside(results),
        "Warnings": cautions.data_warnings(results),
        "Caution": cautions.on_the_fit(results),
        "Scores": cautions.on_the_scores(results),
        "Ratios": fairness.other_ratios(results),
        "Severity": fairness.severity_gaps(results),
        "Inputs": _proxies(results),
        "Other attributes": fairness.other_attributes(results),
        "Other methods": cautions.on_other_methods(results),
        "Comparisons": claims.primary(results),
        "Exploratory": claims.exploratory(results),
    }
    texts = {topic: " ".join(sentences) for topic, sentences in topics.items()}
    return [{"topic": topic, "text": text} for topic, text in texts.items() if text]


def _accuracy(results: Metrics) -> Iterator[str]:
    method, clinical = results["main"], results["clinical"]
    metrics = results["methods"][method]
    balanced, auc = (metrics["performance"][name] for name in ("balanced_accuracy", "auc"))
    if balanced["value"] is None:
        yield f"The balanced accuracy of {method} is undefined: {balanced['reason']}."
        return
    auc_text = "" if auc["value"] is None else f" and an AUC of {with_interval(auc)}"
    if (within := metrics["auc_within_groups"]["value"]) is not None and len(metrics["groups"]) > 1:
        auc_text += f", or {number(within)} within groups"
    yield f"{method} has a balanced accuracy of {with_interval(balanced)}{auc_text}."
    yield from _against_chance(metrics, results["attribute"])
    everyone = (clinical["at_prevalence"] or clinical["samples"])[0]
    screened = "samples" if metrics["samples"] > metrics["people"] else "people"
    population = (
        f"at a prevalence of {100 * clinical['prevalence']:g}%" if clinical["prevalence"] else "like these"
    )
    missed, alarms = (everyone[name]["value"] for name in ("missed_per_1000", "false_alarms_per_1000"))
    if None not in (missed, alarms):
        yield (
            f"Per 1,000 {screened} {population}, it misses {counted(round(missed), 'case')} and raises "
            f"{counted(round(alarms), 'false alarm')}."
        )
    if everyone["ppv"]["value"] is not None:
        yield f"Of those it flags, {percent(everyone['ppv'])} are positive."


def _against_chance(metrics: Metrics, attribute: str) -> Iterator[str]:
    balanced, auc = (metrics["performance"][name] for name in ("balanced_accuracy", "auc"))
    if auc["value"] is not None and auc["high"] < 0.5:
        yield "It ranks people worse than chance, so any parity means little."
    elif at_chance(auc):
        yield "The model is at chance, as far as these people can show, so any parity may mean little."
    elif at_chance(balanced):
        yield "Its decisions are not significantly better than chance, so any parity may mean little."
    if not at_chance(auc) and at_chance(metrics["auc_within_groups"]):
        yield f"Within groups it is not shown to beat chance, so it may only be guessing {attribute}."


def _reliance(results: Metrics) -> Iterator[str]:
    rows = results["importance"]["rows"]
    features, modalities = (ranked_inputs(rows, whole=whole) for whole in (False, True))
    if not features:
        return

    def falls(inputs: list[Row]) -> list[str]:
        """Of the first three, down to the last that matters beyond chance."""
        shown = inputs[:3]
        while shown and shown[-1]["label"]["low"] <= 0:
            shown.pop()
        return [f"{input_name(row)} ({_fall(row['label'])})" for row in shown]

    if at_chance(results["methods"][results["main"]]["performance"]["auc"]):
        yield "No input is shown to tell the label, as the model is not shown to beat chance."
        return
    if falls(features):
        yield f"It relies most on {listed(falls(features))}, by the fall in AUC when each is shuffled."
    else:
        yield (
            f"Shuffling lowers the AUC most for {input_name(features[0])}, by "
            f"{with_interval(features[0]['label'], 3)}, which is within chance."
        )
    if len(modalities) > 1 and falls(modalities):
        yield f"By whole modality: {listed(falls(modalities))}."


def _fall(estimate: Metrics) -> str:
    return number(estimate["value"], 3) + ", within chance" * (estimate["low"] <= 0)


def _proxies(results: Metrics) -> Iterator[str]:
    label, attribute = (
        relied_on(results["importance"]["rows"], target)[:5] for target in ("label", "attribute")
    )
    if at_chance(results["methods"][results["main"]]["performance"]["auc"]):
        label = []
    if label:
        yield f"Of the inputs shown to matter, {results['main']} relies most on {listed(label[:3])}."
    if attribute:
        yield f"A person's {results['attribute']} shows most through {listed(attribute[:3])}."
    if both := [name for name in label if name in attribute]:
        yield f"Among the first five for both, and so a possible proxy: {listed(both)}."
