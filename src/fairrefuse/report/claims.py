"""Sentences about differences between methods. Only primary comparisons may call one better."""

from collections.abc import Iterator, Mapping

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.report.tables import EXPLORED, pick, tables_of
from fairrefuse.report.wording import listed, number, title, with_interval

# The first that is defined. Pooled AUC would reward a model for guessing the group.
BASELINE_FIGURES = ("auc_within_groups", "auc", "balanced_accuracy")
CLOSE_F1 = 0.05


def controls(methods: Mapping[str, Metrics]) -> Iterator[tuple[str, str]]:
    """Each CID method, with the same method trained on shuffled groups."""
    alike: dict[tuple[object, ...], dict[str, str]] = {}
    for name, metrics in methods.items():
        details = metrics["details"]
        if not details["sweep"]:
            alike.setdefault((details["rule"], details["modality"]), {})[details["variant"]] = name
    return (
        (pair["cid"], pair["cid_shuffled"]) for pair in alike.values() if {"cid", "cid_shuffled"} <= set(pair)
    )


def against_baseline(results: Metrics) -> Iterator[str]:
    method, baseline, methods = results["main"], results["baseline"], results["methods"]
    differences = {
        found["figure"]: found
        for found in results["comparisons"]
        if (found["method"], found["against"]) == (method, baseline) and found["value"] is not None
    }
    for figure in [it for it in BASELINE_FIGURES if it in differences][:1]:
        found, rival = differences[figure], methods[baseline]
        name = "plain logistic regression" if rival["details"]["rule"] == "logistic" else baseline
        ours, theirs = (number(pick(it, [figure])[figure]["value"], 3) for it in (methods[method], rival))
        yield f"Its {title(figure)} is {ours}, against {theirs} for {name}."
        reading = "is within chance"
        if not found["low"] <= 0 <= found["high"]:
            reading = f"favours {method if found['value'] > 0 else 'the baseline'}, but is exploratory"
        yield f"The difference, {with_interval(found, 3)}, {reading}."
        if (odds := rival["equalised_odds"])["value"] is not None:
            verdict = odds["verdict"] + " the band" * (odds["verdict"] != "undecided")
            by = results["attribute"]
            yield f"The baseline's equalised odds by {by} is {number(odds['value'])}: {verdict}."
    yield from _against_constant(method, methods)


def _against_constant(method: str, methods: Mapping[str, Metrics]) -> Iterator[str]:
    for constant in (it for it in methods.values() if it["details"]["rule"] == "constant"):
        ours, trivial = (it["performance"]["f1"]["value"] for it in (methods[method], constant))
        if None not in (ours, trivial) and ours < trivial + CLOSE_F1:
            yield f"Calling everyone positive has an F1 of {number(trivial)}, against its {number(ours)}."


def primary(results: Metrics) -> Iterator[str]:
    withheld: dict[str, list[str]] = {}
    for found in (found for found in results["comparisons"] if found["primary"]):
        method, against, outcome = found["method"], found["against"], found["outcome"]
        metric = title(found["figure"])
        metric = f"closeness to {metric}" if found["figure"] in RATIOS else metric
        difference = with_interval(found, 3)
        if outcome in ("better", "worse"):
            p = "below 0.001" if found["adjusted_p"] < 0.001 else number(found["adjusted_p"], 3)
            yield f"{method} is {outcome} than {against} in {metric}: {difference}, Holm-adjusted p {p}."
        elif outcome == "undecided":
            yield f"{method} does not differ significantly from {against} in {metric}: {difference}."
        elif outcome == "withheld":
            withheld.setdefault(why_withheld(found, results), []).append(f"{method} with {against}")
        else:
            yield f"{method} and {against} cannot be compared in {metric}: {found['reason']}."
    for reason, pairs in withheld.items():
        yield f"No conclusion is drawn from comparing {listed(list(dict.fromkeys(pairs)))}: {reason}."


def none_drawn(results: Metrics) -> Iterator[str]:
    outcomes = {found["outcome"] for found in results["comparisons"] if found["primary"]}
    if "withheld" in outcomes and not outcomes & {"better", "worse"}:
        first = next(found for found in results["comparisons"] if found["outcome"] == "withheld")
        yield f"No method is called better than another: {why_withheld(first, results)}."


def why_withheld(comparison: Metrics, results: Metrics) -> str:
    """A reason that starts with a group's name gets its attribute."""
    groups, reason = results["methods"][results["main"]]["groups"], comparison["reason"]
    return f"by {results['attribute']}, " * any(reason.startswith(f"{name} has ") for name in groups) + reason


def exploratory(results: Metrics) -> Iterator[str]:
    table = tables_of(results).get("exploratory_comparisons")
    pairs = {(row["method"], row["against"]): row for row in (table.rows if table else [])}
    if controlled := [pairs[pair] for pair in controls(results["methods"]) if pair in pairs]:
        yield _control(controlled, results["attribute"])
    levelled = [
        method
        for (method, _), row in pairs.items()
        if (row["equalised_odds"]["low"] or 0) > 0 and (row["worst_group_recall"]["high"] or 0) < 0
    ]
    if levelled:
        yield (
            f"{listed(list(dict.fromkeys(levelled)))} may be levelling down: closer to equalised odds "
            "than the method compared, but with a lower recall in the worst group."
        )
    yield from _probe(results)


def _control(rows: list[Metrics], attribute: str) -> str:
    differing = [
        f"{row['method']}, {title(name)} {with_interval(found, 3)}"
        for row in rows
        for name, found in row.items()
        if isinstance(found, dict) and found["value"] is not None and not found["low"] <= 0 <= found["high"]
    ]
    if not differing:
        return f"CID does not differ significantly from its control, trained on shuffled {attribute}."
    return (
        f"CID and its control on shuffled {attribute} differ in {len(differing)} of "
        f"{len(EXPLORED) * len(rows)} "
        f"unadjusted comparisons, which are exploratory: {'; '.join(differing[:3])}."
    )


def _probe(results: Metrics) -> Iterator[str]:
    best = {}
    for row in sorted(results["probe"], key=lambda row: row["auc"]["value"] or 0):
        if row["auc"]["value"] is not None:
            best[row["variant"]] = row
    if (row := best.get("cid")) and row["auc"]["low"] > 0.5:
        yield (
            f"After CID, a linear probe still recovers {results['attribute']} from the {row['modality']} "
            f"embedding, with an AUC of {with_interval(row['auc'])}."
        )
