"""The findings in plain sentences. Each says only what its interval supports."""

from collections import Counter
from collections.abc import Iterator

from fairrefuse.evaluation.attributes import CROSS
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.ratios import RATIOS
from fairrefuse.evaluation.verdicts import BAND
from fairrefuse.report import claims
from fairrefuse.report.tables import featured_methods, main_methods, method_details
from fairrefuse.report.wording import listed, number, title, with_interval

FEWEST_FITTING_POSITIVES = 20
NOTABLE_OVERSTATEMENT = 0.05
_BAND = f"the fair band of {BAND[0]} to {BAND[1]}"


def summarise(results: Metrics) -> list[dict[str, str]]:
    method, metrics = next(iter(featured_methods(results).items()))
    topics = {
        "Accuracy": _accuracy(method, metrics, results),
        "Whom it fails": _failures(method, metrics),
        "Fairness": _fairness(method, metrics),
        "Other attributes": _other_attributes(method, metrics),
        "Comparisons": claims.primary(results),
        "Exploratory": claims.exploratory(results),
        "Caution": _cautions(results),
    }
    texts = {topic: " ".join(sentences) for topic, sentences in topics.items()}
    return [{"topic": topic, "text": text} for topic, text in texts.items() if text]


def _accuracy(method: str, metrics: Metrics, results: Metrics) -> Iterator[str]:
    performance = metrics["performance"]
    balanced, auc, f1 = (performance[name] for name in ("balanced_accuracy", "auc", "f1"))
    if balanced["value"] is None:
        yield f"The balanced accuracy of {method} is undefined: {balanced['reason']}."
        return
    auc_text = "" if auc["value"] is None else f" and an AUC of {with_interval(auc)}"
    yield f"{method} has a balanced accuracy of {with_interval(balanced)}{auc_text}."
    if balanced["low"] <= 0.5:
        yield "Its decisions are not significantly better than chance, so any parity below may mean little."
    for other in results["methods"].values():
        if other["details"]["rule"] == "constant":
            constant_f1 = number(other["performance"]["f1"]["value"])
            yield f"Its F1 is {number(f1['value'])}; calling everyone positive scores {constant_f1}."
            break
    gaps = [group["calibration_gap"] for group in metrics["groups"].values() if group["people"]]
    if gaps and all(gap["value"] is not None and gap["low"] > NOTABLE_OVERSTATEMENT for gap in gaps):
        yield "Its scores overstate the risk in every group, so do not read them as probabilities."


def _failures(method: str, metrics: Metrics) -> Iterator[str]:
    def extremes(rate: str) -> list[tuple[str, Metrics]]:
        rates = {name: group[rate] for name, group in metrics["groups"].items()}
        known = [(name, estimate) for name, estimate in rates.items() if estimate["value"] is not None]
        return sorted(known, key=lambda item: item[1]["value"])

    def share(name: str, rate: Metrics) -> str:
        return f"{rate['value']:.0%} [{rate['low'] * 100:.0f}, {rate['high'] * 100:.0f}] in the {name} group"

    if len(recalls := extremes("recall")) > 1:
        yield f"Of the positive cases, {method} finds {share(*recalls[0])} and {share(*recalls[-1])}."
    if len(rates := extremes("false_positive_rate")) > 1:
        yield f"Of the negative cases, it wrongly flags {share(*rates[-1])} and {share(*rates[0])}."


def _fairness(method: str, metrics: Metrics) -> Iterator[str]:
    odds = metrics["equalised_odds"]
    ratio = f"{odds['group']} over {odds['reference']} is {with_interval(odds)}"
    yield {
        "within": f"On equalised odds, {method} is within {_BAND}: {ratio}.",
        "outside": f"On equalised odds, {method} is outside {_BAND}: {_rates_outside(metrics)}.",
        "undecided": f"On equalised odds, it is undecided whether {method} is within {_BAND}: {ratio}.",
        "undefined": f"Equalised odds is undefined for {method}: {odds['reason']}.",
    }[odds["verdict"]]
    if odds["more_people"]:
        yield f"At the same rates, about {odds['more_people']:,} more people would give a verdict."
    elif odds["verdict"] == "undecided" and odds["reason"]:
        yield f"One group has no ratio: {odds['reason']}."
    outside = [
        title(name) for name in RATIOS if name != "equalised_odds" and metrics[name]["verdict"] == "outside"
    ]
    if outside:
        yield f"It is outside the band on {listed(outside)}."
    labels = metrics["base_rate_ratio"]
    if labels["value"] is not None and not labels["low"] <= 1 <= labels["high"]:
        yield f"Base rates differ: a perfect classifier's statistical parity is {with_interval(labels)}."


def _rates_outside(block: Metrics) -> str:
    """The rates that put a group outside, which need not be the farthest group."""
    phrases = [
        f"the {title(rate)} of {name} is {with_interval(group[ratio])} times that of {block['reference']}"
        if group[ratio]["value"] is not None
        else group[ratio]["reason"]
        for name, group in block["groups"].items()
        for ratio in ("equal_opportunity", "false_positive_parity")
        for rate in RATIOS[ratio]
        if ratio in group and group[ratio]["verdict"] == "outside"
    ]
    return listed(phrases, most=2)


def _other_attributes(method: str, metrics: Metrics) -> Iterator[str]:
    crossed = []
    for name, block in metrics["attributes"].items():
        verdict = block["equalised_odds"]["verdict"]
        if CROSS in name:
            crossed.append(verdict)
        elif verdict == "outside":
            yield f"By {name}, {method} is outside the band on equalised odds: {_rates_outside(block)}."
        else:
            yield f"By {name}, the verdict on equalised odds is {verdict}."
    if crossed:
        counts = [f"{count} {verdict}" for verdict, count in Counter(crossed).items()]
        yield f"Pairs of attributes: {listed(counts)}."


def _cautions(results: Metrics) -> Iterator[str]:
    details = method_details(main_methods(results))
    if results["split"] == "validation":
        yield "With no test labels, these people were also used for selection, so results are optimistic."
    if results["data"]["official_split"] == "dissolved":
        yield "Folds replace the official split, so published results are on other people."
    fitted_on: dict[int, list[str]] = {}
    for name, found in details.items():
        if (positives := found["fitting_positives"]) is not None and positives < FEWEST_FITTING_POSITIVES:
            fitted_on.setdefault(positives, []).append(name)
    for positives, names in sorted(fitted_on.items()):
        verb, people = "was" if len(names) == 1 else "were", "person" if positives == 1 else "people"
        yield f"{listed(names)} {verb} fitted on only {positives} positive {people}."
    if needing_group := [name for name, found in details.items() if found["needs_group"]]:
        yield f"A person's {results['attribute']} must be known to predict with {listed(needing_group)}."
    if excluded := results["data"]["excluded"]:
        yield f"Samples left out of the data: {excluded:,}."
    if warnings := sum(finding["warning"] for finding in results["data"]["findings"]):
        yield f"The checks on the data gave {warnings} warning{'s' * (warnings > 1)}: see Data."
