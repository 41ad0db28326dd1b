"""Sentences on whom the model fails, and on the verdicts. Every group is named with its attribute."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping

from fairrefuse.assessment.comparisons import FEWEST_IN_A_CELL
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.ratios import RATIOS, Ratio
from fairrefuse.assessment.results import CROSS, Assessment, AttributeResult, Severity
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.report.selection import single_attributes, uncorrected
from fairrefuse.report.wording import counted, listed, number, people, percent, title, with_interval

_BAND = f"the fair band of {BAND[0]} to {BAND[1]}"
_ERROR_RATIOS = ("equal_opportunity", "false_positive_parity")
_EXTREMES = {
    "recall": "It finds {} of the positive cases where {} is {}, and {} where it is {}.",
    "false_positive_rate": "It wrongly flags {} of the negative cases where {} is {}, and {} where it is {}.",
}


def failures(assessment: Assessment) -> Iterator[str]:
    """The main attribute's worst and best groups, and the clearest shortfall among the others."""
    (attribute, main), *others = single_attributes(assessment).items()
    for rate, sentence in _EXTREMES.items():
        rates = {name: group.rates[rate] for name, group in main.groups.items()}
        values = {name: estimate.value for name, estimate in rates.items() if estimate.value is not None}
        if len(values) > 1:
            worst, *_, best = sorted(values, key=values.__getitem__, reverse=rate != "recall")
            yield sentence.format(percent(rates[worst]), attribute, worst, percent(rates[best]), best)
    overall = assessment.main_result.performance["recall"].value or 0
    missed = [
        (recall.high, f"{percent(recall)} where {other} is {name}")
        for other, result in others
        for name, group in result.groups.items()
        if (recall := group.rates["recall"]).is_below(overall) and group.positive_people >= FEWEST_IN_A_CELL
    ]
    if missed:
        yield f"It finds only {min(missed)[1]}."
    if assessment.severity:
        yield from _needing_other_scores(assessment.severity)[:1]


def severity_gaps(assessment: Assessment) -> Iterator[str]:
    if assessment.severity and assessment.severity.gaps:
        yield from _needing_other_scores(assessment.severity)[:3] or [
            "No group is shown to need a higher score to be flagged. A wide or undefined gap leaves it open."
        ]


def _needing_other_scores(severity: Severity) -> list[str]:
    """The gaps whose intervals exclude 0, largest first."""
    clear = [gap for gap in severity.gaps if gap.extra_points.excludes(0)]
    return [
        f"Where {gap.attribute} is {gap.group}, it takes {'only a' if gap.extra_points.is_below(0) else 'a'} "
        f"{severity.instrument or 'symptom'} score of "
        f"{with_interval(gap.extra_points, 1, plus=severity.cutoff)} to be flagged as often as at "
        f"{severity.cutoff:g} where it is {gap.reference}."
        for gap in sorted(clear, key=lambda gap: -abs(gap.extra_points.value or 0))
    ]


def verdicts(assessment: Assessment) -> Iterator[str]:
    """The main attribute's verdict, and every ratio that the report calls outside."""
    (attribute, main), *others = single_attributes(assessment).items()
    if outside := _outside(main):
        yield _outside_sentence(attribute, main, _BAND, most=2)
    if "equalised_odds" not in outside:
        yield _not_outside(attribute, main, "the band" if outside else _BAND)
    yield from _price_of_correction(assessment)
    for name, result in others:
        if _outside(result):
            yield _outside_sentence(name, result, "the band", most=1)
    if within := {name: result for name, result in others if result.equalised_odds.verdict == "within"}:
        yield f"By {listed(list(within))}{_proviso(*within.values())}, equalised odds is within the band."
    pairs = [result for name, result in assessment.main_result.other_attributes.items() if CROSS in name]
    if failing := sum(bool(_outside(result)) for result in pairs):
        yield f"With two attributes crossed, some ratio is outside the band for {counted(failing, 'pair')}."


def _outside(result: AttributeResult) -> list[str]:
    """The names of the ratios that are outside the band, with those of errors first."""
    names = dict.fromkeys(["equalised_odds", *_ERROR_RATIOS, *RATIOS])
    return [name for name in names if result.ratios[name].verdict == "outside"]


def _outside_sentence(attribute: str, result: AttributeResult, band: str, *, most: int) -> str:
    first, *rest = _outside(result)
    # The rates that put equalised odds outside are those of its two parts.
    further = [title(name) for name in rest if first != "equalised_odds" or name not in _ERROR_RATIOS]
    also = f" So {'is' if len(further) == 1 else 'are'} {listed(further)}." if further else ""
    return f"By {attribute}, {title(first)} is outside {band}: {listed(_causes(result, first)[:most])}.{also}"


def _causes(result: AttributeResult, name: str) -> list[str]:
    """The rates that put a ratio outside: those of the verdict's own group, then the farthest."""
    deciding = result.ratios[name].group
    outside = [
        (RATIOS[part][0], group.ratios[part])
        for group_name, group in result.groups.items()
        if group.ratios and (group.ratios[name].verdict == "outside" or group_name == deciding)
        for part in (_ERROR_RATIOS if name == "equalised_odds" else [name])
        if group.ratios[part].verdict == "outside"
    ]

    def order(cause: tuple[str, Ratio]) -> tuple[bool, float]:
        _, ratio = cause
        return ratio.group != deciding, min(ratio.value or 0, 1 / (ratio.value or 1))

    return [
        f"the {title(rate)} of {ratio.group} is {with_interval(ratio)} times that of {ratio.reference}"
        if ratio.value is not None
        else str(ratio.reason)
        for rate, ratio in sorted(outside, key=order)
    ]


def _not_outside(attribute: str, result: AttributeResult, band: str) -> str:
    odds = result.equalised_odds
    if odds.verdict == "undefined":
        return f"By {attribute}, equalised odds is undefined: {odds.reason}."
    ratio = f"{odds.group} over {odds.reference} is {with_interval(odds)}"
    if odds.verdict == "within":
        return f"By {attribute}{_proviso(result)}, equalised odds is within {band}: {ratio}."
    return f"By {attribute}, it is undecided whether equalised odds is within {band}: {ratio}."


def _proviso(*results: AttributeResult) -> str:
    partial = any(result.equalised_odds.groups_not_judged for result in results)
    return ", among the groups large enough to judge" if partial else ""


def _price_of_correction(assessment: Assessment) -> Iterator[str]:
    without, correction = uncorrected(assessment), assessment.main_result.details.correction
    if not (without and correction and correction.runs_corrected):
        return
    before, after = assessment.methods[without].metrics(), assessment.main_result.metrics()
    if None not in (before["equalised_odds"].value, before["auc"].value, after["auc"].value):
        uncorrected_auc, auc = (number(metrics["auc"].value, 3) for metrics in (before, after))
        change = "the same" if uncorrected_auc == auc else f"{uncorrected_auc} in place of {auc}"
        yield (
            f"Without its correction for {listed([assessment.attribute, *correction.further_attributes])}, "
            f"equalised odds would be {number(before['equalised_odds'].value)}, and the AUC {change}."
        )


def prices(assessment: Assessment) -> Iterator[str]:
    """The measured price of correcting each further attribute that is outside, and the command."""
    method = assessment.main_result
    corrected = method.details.correction.further_attributes if method.details.correction else []
    for price in assessment.correction_prices:
        now, odds = method.metrics(price.attribute), price.equalised_odds
        yield (
            f"Correcting {price.attribute} too takes its equalised odds "
            f"{_move(now['equalised_odds'], odds, 2)} ({odds.verdict}), "
            f"the AUC {_move(now['auc'], price.auc, 3)}, and balanced accuracy "
            f"{_move(now['balanced_accuracy'], price.balanced_accuracy, 3)}."
        )
        if price.main_equalised_odds.verdict == "outside" != method.fairness.equalised_odds.verdict:
            yield f"It puts {assessment.attribute} outside the band."
        yield f"Run `{_correcting([*corrected, price.attribute])}`."


def _move(before: Estimate, after: Estimate, decimals: int) -> str:
    return f"from {number(before.value, decimals)} to {number(after.value, decimals)}"


def _correcting(attributes: list[str]) -> str:
    """Names are quoted for DVC's syntax of overrides, and then for the shell."""
    names = [
        name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
        for name in attributes
    ]
    return shlex.join(["dvc", "exp", "run", "-S", f"fusion.plus.attributes=[{','.join(names)}]"])


def left_open(assessment: Assessment) -> Iterator[str]:
    """What no verdict covers. An attribute with a ratio outside the band is not an open question."""
    attributes, main = single_attributes(assessment), assessment.attribute
    odds = {name: result.equalised_odds for name, result in attributes.items() if not _outside(result)}
    if undecided := [name for name in odds if odds[name].verdict == "undecided"]:
        yield f"Equalised odds is undecided by {listed(undecided)}, which is no evidence of fairness."
    if main in undecided and (more := odds[main].more_people):
        yield f"At the same rates, about {more:,} more people would decide it by {main}, with 80% power."
    if undefined := [name for name in odds if odds[name].verdict == "undefined" and name != main]:
        yield f"Equalised odds cannot be measured by {listed(undefined, joint='or')}."
    yield from too_small(assessment)


def too_small(assessment: Assessment) -> Iterator[str]:
    """The groups that no verdict covers, and the people who are in no result."""
    attributes = single_attributes(assessment)
    small, where = _tally({name: result.groups_too_small for name, result in attributes.items()})
    if small:
        verb, them = ("was", "it") if small == 1 else ("were", "them")
        yield f"{counted(small, 'group')} {verb} too small to judge ({where}), and no verdict covers {them}."
    partial, where = _tally({name: _lacking_a_rate(result) for name, result in attributes.items()})
    if partial:
        groups = counted(partial, "more group" if small else "group")
        yield f"For {groups} ({where}), a rate is withheld or undefined, and is not judged."
    if left_out := assessment.withheld.people_left_out:
        yield f"All results leave out {people(left_out)}, whom subtraction would otherwise describe."


def _tally(counts: Mapping[str, int]) -> tuple[int, str]:
    return sum(counts.values()), listed([f"{count} by {name}" for name, count in counts.items() if count])


def _lacking_a_rate(result: AttributeResult) -> int:
    shown = sum(
        any(group.rates[rate].value is None for rate in _EXTREMES) for group in result.groups.values()
    )
    return shown + result.groups_withheld - result.groups_too_small


def other_ratios(assessment: Assessment) -> Iterator[str]:
    result, attribute = assessment.main_result.fairness, assessment.attribute
    if outside := [title(name) for name in _outside(result)]:
        yield f"By {attribute}, {assessment.main} is outside the band on {listed(outside)}."
    if (labels := result.ratios["base_rate_ratio"]).value is not None and labels.excludes(1):
        yield (
            f"Base rates differ by {attribute}: for {labels.group} over {labels.reference}, "
            f"a perfect classifier's statistical parity is {with_interval(labels)}."
        )


def other_attributes(assessment: Assessment) -> Iterator[str]:
    pairs: Counter[str] = Counter()
    for name, result in assessment.main_result.other_attributes.items():
        verdict = result.equalised_odds.verdict
        if CROSS in name:
            pairs[verdict] += 1
            continue
        if _outside(result):
            yield _outside_sentence(name, result, "the band", most=3)
        if verdict != "outside":
            yield f"By {name}{_proviso(result)}, the verdict on equalised odds is {verdict}."
    if pairs:
        counts = [f"{count} {verdict}" for verdict, count in pairs.items()]
        yield f"Equalised odds by pairs of attributes: {listed(counts)}."
