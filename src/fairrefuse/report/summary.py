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
    lead, figures = next(iter(featured_methods(results).items()))
    topics = {
        "Accuracy": _accuracy(lead, figures, results),
        "Whom it fails": _failures(lead, figures),
        "Fairness": _fairness(lead, figures),
        "Other attributes": _other_attributes(lead, figures),
        "Comparisons": claims.primary(results),
        "Exploratory": claims.exploratory(results),
        "Caution": _cautions(results),
    }
    texts = {topic: " ".join(sentences) for topic, sentences in topics.items()}
    return [{"topic": topic, "text": text} for topic, text in texts.items() if text]


def _accuracy(lead: str, figures: Metrics, results: Metrics) -> Iterator[str]:
    performance = figures["performance"]
    balanced, auc, f1 = (performance[name] for name in ("balanced_accuracy", "auc", "f1"))
    if balanced["value"] is None:
        yield f"The balanced accuracy of {lead} is undefined: {balanced['reason']}."
        return
    ranking = "" if auc["value"] is None else f" and an AUC of {with_interval(auc)}"
    yield f"{lead} has a balanced accuracy of {with_interval(balanced)}{ranking}."
    if balanced["low"] <= 0.5:
        yield "Its decisions cannot be shown to beat chance, so any parity below may mean little."
    for other in results["methods"].values():
        if other["details"]["rule"] == "constant":
            always = number(other["performance"]["f1"]["value"])
            yield f"Its F1 is {number(f1['value'])}; calling everyone positive scores {always}."
            break
    gaps = [group["calibration_gap"] for group in figures["groups"].values() if group["people"]]
    if gaps and all(gap["value"] is not None and gap["low"] > NOTABLE_OVERSTATEMENT for gap in gaps):
        yield "Its scores overstate the risk in every group, so do not read them as probabilities."


def _failures(lead: str, figures: Metrics) -> Iterator[str]:
    def extremes(rate: str) -> list[tuple[str, Metrics]]:
        rates = {name: group[rate] for name, group in figures["groups"].items()}
        known = [(name, estimate) for name, estimate in rates.items() if estimate["value"] is not None]
        return sorted(known, key=lambda item: item[1]["value"])

    def share(name: str, rate: Metrics) -> str:
        return f"{rate['value']:.0%} [{rate['low'] * 100:.0f}, {rate['high'] * 100:.0f}] in the {name} group"

    if len(recalls := extremes("recall")) > 1:
        yield f"Of the positive cases, {lead} finds {share(*recalls[0])} and {share(*recalls[-1])}."
    if len(alarms := extremes("false_positive_rate")) > 1:
        yield f"Of the negative cases, it wrongly flags {share(*alarms[-1])} and {share(*alarms[0])}."


def _fairness(lead: str, figures: Metrics) -> Iterator[str]:
    odds = figures["equalised_odds"]
    ratio = f"{odds['group']} over {odds['reference']} is {with_interval(odds)}"
    yield {
        "within": f"On equalised odds, {lead} is within {_BAND}: {ratio}.",
        "outside": f"On equalised odds, {lead} is outside {_BAND}: {_offenders(figures)}.",
        "undecided": f"On equalised odds, it is undecided whether {lead} is within {_BAND}: {ratio}.",
        "undefined": f"Equalised odds is undefined for {lead}: {odds['reason']}.",
    }[odds["verdict"]]
    if odds["more_people"]:
        yield f"At the same rates, about {odds['more_people']:,} more people would decide it."
    elif odds["verdict"] == "undecided" and odds["reason"]:
        yield f"One group has no ratio: {odds['reason']}."
    outside = [
        title(name) for name in RATIOS if name != "equalised_odds" and figures[name]["verdict"] == "outside"
    ]
    if outside:
        yield f"It is outside the band on {listed(outside)}."
    labels = figures["base_rate_ratio"]
    if labels["value"] is not None and not labels["low"] <= 1 <= labels["high"]:
        yield f"Base rates differ: a perfect classifier's statistical parity is {with_interval(labels)}."


def _offenders(block: Metrics) -> str:
    """The rates that put a group outside, which need not be the farthest group."""
    offences = [
        f"the {title(rate)} of {name} is {with_interval(group[ratio])} times that of {block['reference']}"
        if group[ratio]["value"] is not None
        else group[ratio]["reason"]
        for name, group in block["groups"].items()
        for ratio in ("equal_opportunity", "false_positive_parity")
        for rate in RATIOS[ratio]
        if ratio in group and group[ratio]["verdict"] == "outside"
    ]
    return listed(offences, most=2)


def _other_attributes(lead: str, figures: Metrics) -> Iterator[str]:
    crossed = []
    for name, block in figures["attributes"].items():
        verdict = block["equalised_odds"]["verdict"]
        if CROSS in name:
            crossed.append(verdict)
        elif verdict == "outside":
            yield f"By {name}, {lead} is outside the band on equalised odds: {_offenders(block)}."
        else:
            yield f"By {name}, the verdict on equalised odds is {verdict}."
    if crossed:
        counts = [f"{count} {verdict}" for verdict, count in Counter(crossed).items()]
        yield f"Pairs of attributes: {listed(counts)}."


def _cautions(results: Metrics) -> Iterator[str]:
    details = method_details(main_methods(results))
    if results["split"] == "validation":
        yield "There are no test labels: these people were also used for selection, so the figures flatter."
    if results["data"]["official_split"] == "dissolved":
        yield "The official split was dissolved into folds, so published figures are on other people."
    fitted = {name: found["fitting_positives"] for name, found in details.items()}
    if few := {
        name: count
        for name, count in fitted.items()
        if count is not None and count < FEWEST_FITTING_POSITIVES
    }:
        yield f"Too few positives fitted {listed(list(few))}: as few as {min(few.values())}."
    if needy := [name for name, found in details.items() if found["needs_group"]]:
        yield f"A person's {results['attribute']} must be known to predict with {listed(needy)}."
    if excluded := results["data"]["excluded"]:
        yield f"Left out of the data: {excluded:,}."
    if warnings := sum(finding["warning"] for finding in results["data"]["findings"]):
        yield f"The checks on the data gave {warnings} warning{'s' * (warnings > 1)}: see Data."
