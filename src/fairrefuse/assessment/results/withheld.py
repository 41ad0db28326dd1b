"""What a report leaves unsaid so as to describe nobody, in sentences."""

from collections.abc import Iterator

from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.screening import Screened
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE
from fairrefuse.report.wording import counted, people


def withheld_notes(screened: Screened) -> list[str]:
    single = {name: grouping for name, grouping in screened.attributes.items() if CROSS not in name}
    if not next(iter(single.values())).may_show(None):
        return [
            f"Most results are withheld: they need {FEWEST_IN_A_GROUP} people, "
            f"with {FEWEST_IN_A_RATE} of each label."
        ]
    notes = [note for name, grouping in single.items() for note in _on_attribute(name, grouping)]
    if screened.people_left_out:
        notes.append(
            f"The overall results leave out {people(screened.people_left_out)} too, "
            "as subtraction would otherwise give theirs away."
        )
    return notes


def _on_attribute(attribute: str, grouping: Grouping) -> Iterator[str]:
    if small := grouping.groups_too_small:
        covering = grouping.groups_withheld - small
        yield (
            f"By {attribute}, {counted(small, 'group is', 'groups are')} too small to judge "
            f"(under {FEWEST_IN_A_GROUP} people)"
            + (f", and {covering} more is withheld to prevent subtraction" if covering else "")
            + f". No verdict covers {'it' if grouping.groups_withheld == 1 else 'them'}."
        )
    if partial := sum(not grouping.may_show(name) for name in grouping.names):
        yield (
            f"By {attribute}, some rates of {counted(partial, 'group')} are withheld and not judged, "
            f"as a rate would rest on under {FEWEST_IN_A_RATE} people."
        )
