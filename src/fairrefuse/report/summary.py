"""The findings in plain sentences. Each says only what its interval supports."""

from collections import Counter
from collections.abc import Iterator

from fairrefuse.evaluation.attributes import CROSS
from fairrefuse.evaluation.comparisons import FEWEST_IN_A_CELL
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.ratios import RATIOS
from fairrefuse.evaluation.verdicts import BAND
from fairrefuse.report import cautions, claims
from fairrefuse.report.tables import uncorrected
from fairrefuse.report.wording import listed, number, percent, title, with_interval

# These open the page. The other topics open their own sections.
LEADING = ("Accuracy", "Baseline", "Whom it fails", "Fairness", "Not decided", "Warnings", "Caution")
_BAND = f"the fair band of {BAND[0]} to {BAND[1]}"


def summarise(results: Metrics) -> list[dict[str, str]]:
    method = results["main"]
    metrics = results["methods"][method]
    topics = {
        "Accuracy": _accuracy(method, metrics, results["clinical"]),
        "Baseline": claims.against_baseline(results),
        "Whom it fails": _failures(metrics, results),
        "Fairness": _fairness(method, metrics, results),
        "Not decided": _undecided(metrics, results),
        "Warnings": cautions.data_warnings(results),
        "Caution": cautions.on_the_fit(results),
        "Scores": cautions.on_the_scores(results),
        "Ratios": _other_ratios(method, metrics),
        "Severity": _severity(results),
        "Inputs": _inputs(results),
        "Other attributes": _other_attributes(method, metrics),
        "Other methods": cautions.on_other_methods(results),
        "Comparisons": claims.primary(results),
        "Exploratory": claims.exploratory(results),
    }
    texts = {topic: " ".join(sentences) for topic, sentences in topics.items()}
    return [{"topic": topic, "text": text} for topic, text in texts.items() if text]


def _accuracy(method: str, metrics: Metrics, clinical: Metrics) -> Iterator[str]:
    balanced, auc = (metrics["performance"][name] for name in ("balanced_accuracy", "auc"))
    if balanced["value"] is None:
        yield f"The balanced accuracy of {method} is undefined: {balanced['reason']}."
        return
    auc_text = "" if auc["value"] is None else f" and an AUC of {with_interval(auc)}"
    if (within := metrics["auc_within_groups"]["value"]) is not None:
        auc_text += f", or {number(within)} within groups"
    yield f"{method} has a balanced accuracy of {with_interval(balanced)}{auc_text}."
    if balanced["low"] <= 0.5:
        yield "Its decisions are not significantly better than chance, so any parity may mean little."
    found = (clinical["at_prevalence"] or clinical["samples"])[0]
    screened = "samples" if clinical["people"] else "people"
    screened += (
        f" at a prevalence of {100 * clinical['prevalence']:g}%"
        if clinical["at_prevalence"]
        else " like these"
    )
    missed, alarms = (found[name]["value"] for name in ("missed_per_1000", "false_alarms_per_1000"))
    yield f"Per 1,000 {screened}, it misses {missed:.0f} cases and raises {alarms:.0f} false alarms."
    if found["ppv"]["value"] is not None:
        yield f"Of those it flags, {percent(found['ppv'])} are positive."


def _failures(metrics: Metrics, results: Metrics) -> Iterator[str]:
    def extremes(rate: str) -> list[str]:
        known = {
            name: group[rate] for name, group in metrics["groups"].items() if group[rate]["value"] is not None
        }
        names = sorted(known, key=lambda name: known[name]["value"])
        return [f"{percent(known[name])} in the {name} group" for name in names]

    if len(recalls := extremes("recall")) > 1:
        yield f"Of the positive cases, it finds {recalls[0]} and {recalls[-1]}."
    if len(rates := extremes("false_positive_rate")) > 1:
        yield f"Of the negative cases, it wrongly flags {rates[-1]} and {rates[0]}."
    overall = metrics["performance"]["recall"]["value"] or 0
    missed = [
        (group["recall"]["high"], f"{percent(group['recall'])} in the {name} group")
        for attribute, block in metrics["attributes"].items()
        for name, group in block["groups"].items()
        if CROSS not in attribute
        and group["positive_people"] >= FEWEST_IN_A_CELL
        and group["recall"]["high"] < overall
    ]
    if missed:
        yield f"Among other attributes, it finds only {min(missed)[1]}."
    yield from list(_needing_more_points(results))[:1]


def _needing_more_points(results: Metrics) -> Iterator[str]:
    """The gaps whose intervals exclude 0, largest first."""
    severity = results["severity"] or {"gaps": []}
    known = [row for row in severity["gaps"] if row["extra_points"]["value"] is not None]
    for row in sorted(known, key=lambda row: -abs(row["extra_points"]["value"])):
        if not (gap := row["extra_points"])["low"] <= 0 <= gap["high"]:
            needed = with_interval(
                {key: severity["cutoff"] + gap[key] for key in ("value", "low", "high")}, 1
            )
            yield (
                f"The {row['group']} group needs {'only ' * (gap['value'] < 0)}a "
                f"{severity['instrument'] or 'symptom'} score of {needed} to be flagged as often as "
                f"the {row['reference']} group is at {severity['cutoff']:g}."
            )


def _severity(results: Metrics) -> Iterator[str]:
    if results["severity"] and results["severity"]["gaps"]:
        yield from list(_needing_more_points(results))[:3] or [
            "No group is shown to need a higher score to be flagged. A wide or undefined gap leaves it open."
        ]


def _inputs(results: Metrics) -> Iterator[str]:
    def leading(target: str) -> list[str]:
        rows = [
            row for row in results["importance"]["rows"] if row["feature"] and (row[target]["low"] or 0) > 0
        ]
        return [
            f"{row['feature']} in {row['modality']}"
            for row in sorted(rows, key=lambda row: -row[target]["value"])
        ]

    label, attribute = leading("label")[:5], leading("attribute")[:5]
    if label:
        yield f"{results['main']} relies most on {listed(label[:3])}."
    if attribute:
        yield f"A person's {results['attribute']} shows most through {listed(attribute[:3])}."
    if both := [name for name in label if name in attribute]:
        yield f"Among the first five for both, and so a possible proxy: {listed(both)}."


def _fairness(method: str, metrics: Metrics, results: Metrics) -> Iterator[str]:
    odds, by = metrics["equalised_odds"], f"By {results['attribute']}"
    ratio = f"{odds['group']} over {odds['reference']} is {with_interval(odds)}"
    yield {
        "within": f"{by}, equalised odds is within {_BAND}: {ratio}.",
        "outside": f"{by}, equalised odds is outside {_BAND}: {_rates_outside(metrics)}.",
        "undecided": f"{by}, it is undecided whether equalised odds is within {_BAND}: {ratio}.",
        "undefined": f"Equalised odds is undefined for {method}: {odds['reason']}.",
    }[odds["verdict"]]
    if without := uncorrected(results):
        yield from _price(metrics, results["methods"][without], results["attribute"])
    for name in _attributes_that_are("outside", metrics):
        yield f"By {name}, it is outside the band: {_rates_outside(metrics['attributes'][name], most=1)}."
    if within := _attributes_that_are("within", metrics):
        yield f"By {listed(within)}, it is within the band."


def _price(corrected: Metrics, before: Metrics, attribute: str) -> Iterator[str]:
    ratio, areas = (
        before["equalised_odds"]["value"],
        [it["performance"]["auc"]["value"] for it in (before, corrected)],
    )
    correction = corrected["details"]["correction"]
    attributes = listed([attribute, *correction["further_attributes"]])
    if correction["runs_corrected"] and None not in (ratio, *areas):
        yield (
            f"Without its correction for {attributes}, that ratio would be {number(ratio)}, "
            f"and the AUC {number(areas[0], 3)} in place of {number(areas[1], 3)}."
        )


def _attributes_that_are(verdict: str, metrics: Metrics) -> list[str]:
    blocks = metrics["attributes"].items()
    return [
        name for name, block in blocks if CROSS not in name and block["equalised_odds"]["verdict"] == verdict
    ]


def _undecided(metrics: Metrics, results: Metrics) -> Iterator[str]:
    odds = metrics["equalised_odds"]
    undecided = [results["attribute"]] if odds["verdict"] == "undecided" else []
    if undecided := undecided + _attributes_that_are("undecided", metrics):
        yield f"There are too few people to say whether it is fair by {listed(undecided, joint='or')}."
    if odds["more_people"]:
        yield (
            f"At the same rates, about {odds['more_people']:,} more would decide it by "
            f"{results['attribute']}."
        )
    elif odds["verdict"] == "undecided" and odds["reason"]:
        yield f"One group has no ratio: {odds['reason']}."
    if reasons := [found["reason"] for found in results["comparisons"] if found["outcome"] == "withheld"]:
        yield f"No method is called better than another: {reasons[0]}."


def _other_ratios(method: str, metrics: Metrics) -> Iterator[str]:
    if outside := [title(name) for name in RATIOS if metrics[name]["verdict"] == "outside"]:
        yield f"{method} is outside the band on {listed(outside)}."
    labels = metrics["base_rate_ratio"]
    if labels["value"] is not None and not labels["low"] <= 1 <= labels["high"]:
        yield f"Base rates differ: a perfect classifier's statistical parity is {with_interval(labels)}."


def _rates_outside(block: Metrics, most: int = 2) -> str:
    """The rates that put a group outside, farthest first. They need not be the farthest group's."""
    outside = [
        (name, rate, group[ratio])
        for name, group in block["groups"].items()
        for ratio in ("equal_opportunity", "false_positive_parity")
        for rate in RATIOS[ratio]
        if ratio in group and group[ratio]["verdict"] == "outside"
    ]
    phrases = [
        f"the {title(rate)} of {name} is {with_interval(ratio)} times that of {block['reference']}"
        if ratio["value"] is not None
        else ratio["reason"]
        for name, rate, ratio in sorted(
            outside, key=lambda it: min(it[2]["value"] or 0, 1 / (it[2]["value"] or 1))
        )
    ]
    return listed(phrases[:most])


def _other_attributes(method: str, metrics: Metrics) -> Iterator[str]:
    crossed = []
    for name, block in metrics["attributes"].items():
        verdict = block["equalised_odds"]["verdict"]
        if CROSS in name:
            crossed.append(verdict)
        elif verdict == "outside":
            yield (
                f"By {name}, {method} is outside the band on equalised odds: {_rates_outside(block, most=3)}."
            )
        else:
            yield f"By {name}, the verdict on equalised odds is {verdict}."
    if crossed:
        counts = [f"{count} {verdict}" for verdict, count in Counter(crossed).items()]
        yield f"Pairs of attributes: {listed(counts)}."
