"""Sentences about differences between methods. Only primary comparisons may call one better."""

from collections.abc import Iterator

from fairrefuse.assessment.comparisons import EXPLORED, Difference
from fairrefuse.assessment.descriptions import controls
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import Assessment
from fairrefuse.report.tables import explored_pairs
from fairrefuse.report.wording import listed, number, title, with_interval

# The first that is defined. Pooled AUC would reward a model for guessing the group.
BASELINE_METRICS = ("auc_within_groups", "auc", "balanced_accuracy")
CLOSE_F1 = 0.05


def against_baseline(assessment: Assessment) -> Iterator[str]:
    differences = {
        found.figure: found
        for found in assessment.comparisons
        if (found.method, found.against) == (assessment.main, assessment.baseline) and found.value is not None
    }
    if metric := next((name for name in BASELINE_METRICS if name in differences), None):
        difference = differences[metric]
        rival = assessment.methods[difference.against]
        name = "plain logistic regression" if rival.details.rule == "logistic" else difference.against
        ours, theirs = (
            number(method.metrics()[metric].value, 3) for method in (assessment.main_result, rival)
        )
        yield f"Its {title(metric)} is {ours}, against {theirs} for {name}."
        reading = "is within chance"
        if difference.excludes(0):
            winner = assessment.main if difference.is_above(0) else "the baseline"
            reading = f"favours {winner}, but is exploratory"
        yield f"The difference, {with_interval(difference, 3)}, {reading}."
        if (odds := rival.fairness.equalised_odds).value is not None:
            verdict = odds.verdict if odds.verdict == "undecided" else f"{odds.verdict} the band"
            ratio = f"equalised odds by {assessment.attribute} is {number(odds.value)}"
            yield f"The baseline's {ratio}: {verdict}."
    yield from _against_constant(assessment)


def _against_constant(assessment: Assessment) -> Iterator[str]:
    ours = assessment.main_result.performance["f1"].value
    for method in assessment.methods.values():
        trivial = method.performance["f1"].value if method.details.rule == "constant" else None
        if ours is not None and trivial is not None and ours < trivial + CLOSE_F1:
            yield f"Calling everyone positive has an F1 of {number(trivial)}, against its {number(ours)}."


def primary(assessment: Assessment) -> Iterator[str]:
    withheld: dict[str, list[str]] = {}
    for found in (found for found in assessment.comparisons if found.primary):
        method, against, difference = found.method, found.against, with_interval(found, 3)
        metric = f"closeness to {title(found.figure)}" if found.figure in RATIOS else title(found.figure)
        if found.outcome in ("better", "worse"):
            p = "below 0.001" if (found.adjusted_p or 0) < 0.001 else number(found.adjusted_p, 3)
            claim = f"{method} is {found.outcome} than {against} in {metric}"
            yield f"{claim}: {difference}, Holm-adjusted p {p}."
        elif found.outcome == "undecided":
            yield f"{method} does not differ significantly from {against} in {metric}: {difference}."
        elif found.outcome == "withheld":
            withheld.setdefault(why_withheld(found, assessment), []).append(f"{method} with {against}")
        else:
            yield f"{method} and {against} cannot be compared in {metric}: {found.reason}."
    for reason, pairs in withheld.items():
        yield f"No conclusion is drawn from comparing {listed(list(dict.fromkeys(pairs)))}: {reason}."


def none_drawn(assessment: Assessment) -> Iterator[str]:
    withheld = [found for found in assessment.comparisons if found.outcome == "withheld"]
    if withheld and not any(found.outcome in ("better", "worse") for found in assessment.comparisons):
        yield f"No method is called better than another: {why_withheld(withheld[0], assessment)}."


def why_withheld(comparison: Difference, assessment: Assessment) -> str:
    """A reason that starts with a group's name gets its attribute."""
    reason = str(comparison.reason)
    names_a_group = any(reason.startswith(f"{name} has ") for name in assessment.main_result.fairness.groups)
    return f"by {assessment.attribute}, {reason}" if names_a_group else reason


def exploratory(assessment: Assessment) -> Iterator[str]:
    pairs = explored_pairs(assessment)
    details = {name: method.details for name, method in assessment.methods.items()}
    if controlled := [pairs[pair] for pair in controls(details) if pair in pairs]:
        yield _against_control(controlled, assessment.attribute)
    levelled = [
        method
        for (method, _), differences in pairs.items()
        if differences["equalised_odds"].is_above(0) and differences["worst_group_recall"].is_below(0)
    ]
    if levelled:
        yield (
            f"{listed(list(dict.fromkeys(levelled)))} may be levelling down: closer to equalised odds "
            "than the method compared, but with a lower recall in the worst group."
        )
    probes = [probe for probe in assessment.probe if probe.variant == "cid" and probe.auc.is_above(0.5)]
    if best := max(probes, key=lambda probe: probe.auc.value or 0, default=None):
        yield (
            f"After CID, a linear probe still recovers {assessment.attribute} from the {best.modality} "
            f"embedding, with an AUC of {with_interval(best.auc)}."
        )


def _against_control(pairs: list[dict[str, Difference]], attribute: str) -> str:
    differing = [
        f"{found.method}, {title(metric)} {with_interval(found, 3)}"
        for differences in pairs
        for metric, found in differences.items()
        if found.excludes(0)
    ]
    if not differing:
        return f"CID does not differ significantly from its control, trained on shuffled {attribute}."
    return (
        f"CID and its control on shuffled {attribute} differ in {len(differing)} of "
        f"{len(EXPLORED) * len(pairs)} unadjusted comparisons, which are exploratory: "
        f"{'; '.join(differing[:3])}."
    )
