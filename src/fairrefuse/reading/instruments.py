"""Depression questionnaires, recognised by a column's name: their ranges and usual cutoffs."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple


class Instrument(NamedTuple):
    name: str
    high: int  # every one starts at 0
    cutoff: int  # only ever suggested
    items: int = 0  # how many add up to the score, if all have one range

    @property
    def item_high(self) -> int:
        return self.high // self.items


PHQ_8, PHQ_9 = Instrument("PHQ-8", 24, 10, 8), Instrument("PHQ-9", 27, 10, 9)
# Where a name leaves the version open, the range is the longest version's.
_BY_NAME = {
    "phq2": Instrument("PHQ-2", 6, 3, 2),
    "phq8": PHQ_8,
    "phq9": PHQ_9,
    "phq": Instrument("PHQ", 27, 10),
    "bdi(2|ii)?": Instrument("BDI", 63, 14, 21),
    "cesd10": Instrument("CES-D-10", 30, 10, 10),
    "cesd(20)?": Instrument("CES-D", 60, 16, 20),
    "(hamd|hdrs|hrsd)17": Instrument("HAM-D-17", 54, 8),
    "(hamd|hdrs|hrsd)(21|24)?": Instrument("HAM-D", 76, 8),
    "madrs": Instrument("MADRS", 60, 7, 10),
    "epds": Instrument("EPDS", 30, 13, 10),
    "gds15": Instrument("GDS-15", 15, 5, 15),
    "hads(d|dep|depression)": Instrument("HADS-D", 21, 8, 7),
    "qids(sr|c)?(16)?": Instrument("QIDS", 27, 6),
}
_QUALIFIER = "total|tot|sum|score|raw|baseline|bl|pre|post|followup|[tvw][0-9]"


def is_item(column: str, columns: Collection[str]) -> bool:
    """`phq_2` beside `phq_1` is a questionnaire's second question, and not the PHQ-2."""
    for number in re.finditer("[0-9]+", column):
        before, after = column[: number.start()], column[number.end() :]
        if re.search(r"(^|[\W_])(t|v|w|wave|visit|week|time)[\W_]?$", before, re.IGNORECASE):
            continue  # one total at each visit
        sibling = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
        numbers = {int(found[1]) for name in columns if (found := sibling.fullmatch(name))}
        if len(numbers) > 1 and 1 in numbers and (len(numbers) >= 5 or instrument_of(f"{before}2{after}")):
            return True
    return False


def instrument_of_items(items: Sequence[str]) -> Instrument | None:
    """The questionnaire that has this many items, and that they are all named for. NHANES's is `DPQ`."""
    names = [re.sub(r"[\W_]+", "", item.casefold()).replace("dpq", "phq") for item in items]
    for instrument in _BY_NAME.values():
        family = re.sub("[^a-z]", "", instrument.name.casefold())
        if instrument.items == len(names) > 1 and all(family in name for name in names):
            return instrument
    return None


def instrument_of(column: str) -> Instrument | None:
    """`PHQ-9 total` and `phq9_score` are the PHQ-9. `phq9_1` and `phq9_tscore` have other ranges."""
    key = re.sub(r"[\W_]+", "", column.casefold())
    for pattern, instrument in _BY_NAME.items():
        if re.fullmatch(f"({_QUALIFIER})*({pattern})({_QUALIFIER})*", key):
            return instrument
    return None
