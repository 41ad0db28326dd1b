"""Whether the voices fit the gender coding. It is judged over the cohort, never for one person."""

from fairrefuse.cohort.checks import Observations
from fairrefuse.cohort.checks.separation import by_person, separation
from fairrefuse.cohort.disclosure import large_groups
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan
from fairrefuse.reading.groups import FEMALE, MALE, is_gender

SIGNIFICANCE = 0.01
# Pitch tells adult women from men almost perfectly, so a weaker difference is no evidence of a swap.
LEAST_AUC = 0.75


def check_pitch(scan: Scan) -> Observations:
    samples = scan.samples
    attribute = next(filter(is_gender, samples.columns), "group")
    values = set(large_groups(samples[attribute], samples["person_id"]))
    codes = sorted(value for value in values if value.isdigit()) if attribute != "group" else []
    pair = [FEMALE, MALE] if {FEMALE, MALE} <= values else codes
    if len(pair) != 2:
        return
    for name, stats in scan.stats.items():
        table = stats[["pitch"]].assign(first=samples[attribute] == pair[0])[samples[attribute].isin(pair)]
        people = by_person(table, samples["person_id"])
        tests = separation(people[["pitch"]], people["first"] >= 0.5)
        for found in tests[(tests["p"] < SIGNIFICANCE) & (tests["strength"] >= LEAST_AUC)].itertuples():
            higher = pair[0] if found.auc > 0.5 else pair[1]
            start = f"People coded {higher} have the higher pitch in {name} (AUC {found.strength:.2f})"
            if higher == FEMALE:
                yield Finding("gender_fits_pitch", f"{start}, as expected.", warning=False)
                return
            if higher == MALE:
                message = f"{start}, so the gender coding looks reversed."
                advice = "Correct the column, or the codes' names (--groups, --female-code)."
                yield Finding("gender_against_pitch", message, consequence="stops", detail=advice)
                return
            message = f"{start}. If that code means female, set `reading.female_code: {higher}`."
            yield Finding("gender_codes", message)
            return
