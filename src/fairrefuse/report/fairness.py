"""Sentences on whom the model fails, and on the verdicts. Every group is named with its attribute."""

from collections import Counter
from collections.abc import Callable, Iterator

from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.comparisons import FEWEST_IN_A_CELL
from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.report.tables import uncorrected
from fairrefuse.report.wording import counted, listed, number, people, percent, title, with_interval

_BAND = f"the fair band of {BAND[0]} to {BAND[1]}"
_ERROR_RATIOS = ("equal_opportunity", "false_positive_parity")


def single_attributes(results: Metrics) -> dict[str, Metrics]:
    """The main method's groups and ratios by each attribute but the pairs. The first is the main one."""
    main = results["methods"][results["main"]]
    others = {name: block for name, block in main["attributes"].items() if CROSS not in name}
    return {results["attribute"]: main, **others}


def failures(results: Metrics) -> Iterator[str]:
    (attribute, main), *others = single_attributes(results).items()
    for rate, sentence in (
        ("recall", "It finds {} of the positive cases where {} is {}, and {} where it is {}."),
        (
            "false_positive_rate",
            "It wrongly flags {} of the negative cases where {} is {}, and {} where it is {}.",
        ),
    ):
        known = {
            name: group[rate] for name, group in main["groups"].items() if group[rate]["value"] is not None
        }
        if len(known) > 1:
            worst, *_, best = sorted(known, key=lambda name: known[name]["value"], reverse=rate != "recall")
            yield sentence.format(percent(known[worst]), attribute, worst, percent(known[best]), best)
    overall = main["performance"]["recall"]["value"] or 0
    missed = [
        (group["recall"]["high"], f"{percent(group['recall'])} where {other} is {name}")
        for other, block in others
        for name, group in block["groups"].items()
        if group["recall"]["value"] is not None
        and (group["positive_people"] or 0) >= FEWEST_IN_A_CELL
        and group["recall"]["high"] < overall
    ]
    if missed:
        yield f"It finds only {min(missed)[1]}."
    yield from _needing_other_scores(results)[:1]


def severity_gaps(results: Metrics) -> Iterator[str]:
    if results["severity"] and results["severity"]["gaps"]:
        yield from _needing_other_scores(results)[:3] or [
            "No group is shown to need a higher score to be flagged. A wide or undefined gap leaves it open."
        ]


def _needing_other_scores(results: Metrics) -> list[str]:
    """The gaps whose intervals exclude 0, largest first."""
    severity, sentences = results["severity"] or {"gaps": []}, []
    known = [row for row in severity["gaps"] if row["extra_points"]["value"] is not None]
    for row in sorted(known, key=lambda row: -abs(row["extra_points"]["value"])):
        if not (gap := row["extra_points"])["low"] <= 0 <= gap["high"]:
            needed = {key: severity["cutoff"] + gap[key] for key in ("value", "low", "high")}
            sentences.append(
                f"Where {row['attribute']} is {row['group']}, it takes {'only ' * (gap['value'] < 0)}a "
                f"{severity['instrument'] or 'symptom'} score of {with_interval(needed, 1)} to be flagged as "
                f"often as at {severity['cutoff']:g} where it is {row['reference']}."
            )
    return sentences


def verdicts(results: Metrics) -> Iterator[str]:
    """The main attribute's verdict, and every ratio that the report calls outside."""
    (attribute, main), *others = single_attributes(results).items()
    if outside := _outside(main):
        yield _outside_sentence(attribute, main, _BAND, most=2)
    if "equalised_odds" not in outside:
        yield _not_outside(attribute, main, "the band" if outside else _BAND)
    yield from _price_of_correction(results)
    for name, block in others:
        if _outside(block):
            yield _outside_sentence(name, block, "the band", most=1)
    if within := {name: block for name, block in others if block["equalised_odds"]["verdict"] == "within"}:
        proviso = max(map(_judged, within.values()))
        yield f"By {listed(list(within))}{proviso}, equalised odds is within the band."
    if pairs := sum(bool(_outside(block)) for name, block in main["attributes"].items() if CROSS in name):
        yield f"A ratio is outside it for {counted(pairs, 'pair')} of attributes."


def _outside(block: Metrics) -> list[str]:
    """The ratios that are outside the band, with those of errors first."""
    names = dict.fromkeys(["equalised_odds", *_ERROR_RATIOS, *RATIOS])
    return [name for name in names if block[name]["verdict"] == "outside"]


def _outside_sentence(attribute: str, block: Metrics, band: str, *, most: int) -> str:
    first, *rest = _outside(block)
    # The rates that put equalised odds outside are those of its two parts.
    further = [title(name) for name in rest if first != "equalised_odds" or name not in _ERROR_RATIOS]
    also = f" So {'is' if len(further) == 1 else 'are'} {listed(further)}." if further else ""
    return f"By {attribute}, {title(first)} is outside {band}: {_causes(block, first, most)}.{also}"


def _causes(block: Metrics, name: str, most: int) -> str:
    """The rates that put a ratio outside: those of the verdict's own group, then the farthest."""
    outside = [
        (group_name, RATIOS[part][0], group[part])
        for group_name, group in block["groups"].items()
        for part in (_ERROR_RATIOS if name == "equalised_odds" else [name])
        if part in group and group[part]["verdict"] == "outside"
        if group[name]["verdict"] == "outside" or group_name == block[name]["group"]
    ]

    def order(cause: tuple[str, str, Metrics]) -> tuple[bool, float]:
        group, _, ratio = cause
        return group != block[name]["group"], min(ratio["value"] or 0, 1 / (ratio["value"] or 1))

    return listed(
        [
            f"the {title(rate)} of {group} is {with_interval(ratio)} times that of {block['reference']}"
            if ratio["value"] is not None
            else ratio["reason"]
            for group, rate, ratio in sorted(outside, key=order)[:most]
        ]
    )


def _not_outside(attribute: str, block: Metrics, band: str) -> str:
    odds = block["equalised_odds"]
    if odds["verdict"] == "undefined":
        return f"By {attribute}, equalised odds is undefined: {odds['reason']}."
    ratio = f"{odds['group']} over {odds['reference']} is {with_interval(odds)}"
    if odds["verdict"] == "within":
        return f"By {attribute}{_judged(block)}, equalised odds is within {band}: {ratio}."
    return f"By {attribute}, it is undecided whether equalised odds is within {band}: {ratio}."


def _price_of_correction(results: Metrics) -> Iterator[str]:
    if not (without := uncorrected(results)):
        return
    before, after = (results["methods"][name] for name in (without, results["main"]))
    ratio, correction = before["equalised_odds"]["value"], after["details"]["correction"]
    areas = [method["performance"]["auc"]["value"] for method in (before, after)]
    if correction["runs_corrected"] and None not in (ratio, *areas):
        attributes = listed([results["attribute"], *correction["further_attributes"]])
        yield (
            f"Without its correction for {attributes}, equalised odds would be {number(ratio)}, "
            f"and the AUC {number(areas[0], 3)} in place of {number(areas[1], 3)}."
        )


def left_open(results: Metrics) -> Iterator[str]:
    """What no verdict covers. An attribute with a ratio outside the band is not an open question."""
    attributes = single_attributes(results)
    odds = {name: block["equalised_odds"] for name, block in attributes.items() if not _outside(block)}
    undecided = [name for name in odds if odds[name]["verdict"] == "undecided"]
    if undecided:
        yield f"Equalised odds is undecided by {listed(undecided)}, which is no evidence of fairness."
    if (main := results["attribute"]) in undecided and odds[main]["more_people"]:
        more = odds[main]["more_people"]
        yield f"At the same rates, about {more:,} more people would decide it by {main}."
    if undefined := [name for name in odds if odds[name]["verdict"] == "undefined" and name != main]:
        yield f"It cannot be measured by {listed(undefined, joint='or')}."
    yield from too_small(results)


def too_small(results: Metrics) -> Iterator[str]:
    """The groups that no verdict covers, and the people who are in no result."""
    attributes = single_attributes(results)

    def tally(count: Callable[[Metrics], int]) -> tuple[int, str]:
        counts = {name: groups for name, block in attributes.items() if (groups := count(block))}
        return sum(counts.values()), listed([f"{groups} by {name}" for name, groups in counts.items()])

    small, where = tally(lambda block: block["groups_too_small"])
    if small:
        verb, them = ("was", "it") if small == 1 else ("were", "them")
        yield f"{counted(small, 'group')} {verb} too small to judge ({where}), and no verdict covers {them}."
    partial, where = tally(_lacking_a_rate)
    if partial:
        groups = counted(partial, "more group" if small else "group")
        yield f"For {groups} ({where}), a rate is withheld or undefined, and is not judged."
    if left_out := results["withheld"]["people_left_out"]:
        yield f"All results leave out {people(left_out)}, whom subtraction would otherwise describe."


def _lacking_a_rate(block: Metrics) -> int:
    shown = sum(
        None in (group["recall"]["value"], group["false_positive_rate"]["value"])
        for group in block["groups"].values()
    )
    return shown + block["groups_withheld"] - block["groups_too_small"]


def _judged(block: Metrics) -> str:
    return ", among the groups large enough to judge" * bool(block["equalised_odds"]["groups_not_judged"])


def other_ratios(results: Metrics) -> Iterator[str]:
    main, attribute = results["methods"][results["main"]], results["attribute"]
    if outside := [title(name) for name in _outside(main)]:
        yield f"By {attribute}, {results['main']} is outside the band on {listed(outside)}."
    labels = main["base_rate_ratio"]
    if labels["value"] is not None and not labels["low"] <= 1 <= labels["high"]:
        yield (
            f"Base rates differ by {attribute}: for {labels['group']} over {labels['reference']}, "
            f"a perfect classifier's statistical parity is {with_interval(labels)}."
        )


def other_attributes(results: Metrics) -> Iterator[str]:
    pairs: Counter[str] = Counter()
    for name, block in results["methods"][results["main"]]["attributes"].items():
        verdict = block["equalised_odds"]["verdict"]
        if CROSS in name:
            pairs[verdict] += 1
            continue
        if _outside(block):
            yield _outside_sentence(name, block, "the band", most=3)
        if verdict != "outside":
            yield f"By {name}{_judged(block)}, the verdict on equalised odds is {verdict}."
    if pairs:
        counts = [f"{count} {verdict}" for verdict, count in pairs.items()]
        yield f"Equalised odds by pairs of attributes: {listed(counts)}."
