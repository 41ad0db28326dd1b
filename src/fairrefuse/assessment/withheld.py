"""What a report leaves unsaid so as to describe nobody, in sentences."""

from collections.abc import Iterator

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.results import CROSS, Withheld
from fairrefuse.assessment.screening import Screened
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE


def describe_withheld(screened: Screened) -> Withheld:
    return Withheld(screened.people_left_out, _notes(screened))


def _notes(screened: Screened) -> list[str]:
    single = {name: grouping for name, grouping in screened.attributes.items() if CROSS not in name}
    if not next(iter(single.values())).may_show(None):
        return [
            f"Most results are withheld: they need {FEWEST_IN_A_GROUP} people, "
            f"with {FEWEST_IN_A_RATE} of each label."
        ]
    notes = [note for name, grouping in single.items() for note in _on_attribute(name, grouping)]
    if left_out := screened.people_left_out:
        notes.append(
            f"The overall results leave out {left_out:,} {'person' if left_out == 1 else 'people'} too, "
            "as subtraction would otherwise give theirs away."
        )
    return notes


def _on_attribute(attribute: str, grouping: Grouping) -> Iterator[str]:
    if small := grouping.groups_too_small:
        covering = grouping.groups_withheld - small
        yield (
            f"By {attribute}, {small} {'group is' if small == 1 else 'groups are'} too small to judge "
            f"(under {FEWEST_IN_A_GROUP} people)"
            + (f", and {covering} more is withheld to prevent subtraction" if covering else "")
            + f". No verdict covers {'it' if grouping.groups_withheld == 1 else 'them'}."
        )
    if grouping.stand_ins:
        yield (
            f"By {attribute}, {grouping.stand_ins} people drawn at random from the largest group are "
            "not shown either, to prevent subtraction. They count in every other result."
        )
    if partial := sum(not grouping.may_show(name) for name in grouping.names):
        yield (
            f"By {attribute}, some rates of {partial} {'group' if partial == 1 else 'groups'} are withheld "
            f"and not judged, as a rate would rest on under {FEWEST_IN_A_RATE} people."
        )
