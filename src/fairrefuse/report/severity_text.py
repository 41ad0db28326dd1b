"""Sentences on the estimates of severity."""

from collections.abc import Iterator

from fairrefuse.assessment.results import Assessment
from fairrefuse.report.wording import number, percent, with_interval

# Of the 90% intervals. A group's coverage is named when its whole interval is below this.
LOW_COVERAGE = 0.85


def estimates(assessment: Assessment) -> Iterator[str]:
    """The error against guessing the mean, then the clearest fault in any group."""
    if not assessment.severity_estimates:
        return
    everyone, *groups = assessment.severity_estimates.rows
    overall = everyone.estimates
    if overall["mae"].value is None:
        return
    verdict = "" if overall["mae_gain"].is_above(0) else ", so it is not shown to do better"
    yield (
        f"It misses the score by {with_interval(overall['mae'], 1)} points on average, against "
        f"{number(overall['mae_of_the_mean'].value, 1)} for always guessing the mean{verdict}."
    )
    if (coverage := overall.get("coverage")) and coverage.value is not None:
        yield f"Its 90% intervals hold {percent(coverage)} of the scores."
    biased = [(row, bias) for row in groups if (bias := row.estimates.get("bias")) and bias.excludes(0)]
    for row, bias in sorted(biased, key=lambda pair: -abs(pair[1].value or 0))[:1]:
        reference = assessment.main_result.by_attribute[row.attribute].reference
        yield (
            f"At equal true scores, estimates where {row.attribute} is {row.group} differ by "
            f"{with_interval(bias, 1)} from those where it is {reference}."
        )
    short = [
        (row, held)
        for row in groups
        if (held := row.estimates.get("coverage")) and held.is_below(LOW_COVERAGE)
    ]
    for row, held in sorted(short, key=lambda pair: pair[1].value or 0)[:1]:
        yield f"The intervals hold only {percent(held)} where {row.attribute} is {row.group}."
