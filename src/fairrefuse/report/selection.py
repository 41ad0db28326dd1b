"""Which of an assessment's methods, attributes and inputs the report dwells on."""

from itertools import chain, zip_longest

from fairrefuse.assessment.reliance import ranked_inputs
from fairrefuse.assessment.results import CROSS, Assessment, AttributeResult, InputImportance, MethodResult

MOST_FEATURES = 12


def main_methods(assessment: Assessment) -> dict[str, MethodResult]:
    """All but the extra points of a sweep, which have no breakdowns."""
    return {name: method for name, method in assessment.methods.items() if method.curves is not None}


def featured_methods(assessment: Assessment) -> dict[str, MethodResult]:
    """The method that the report is about, then the tracked ones and the user's own."""
    return {assessment.main: assessment.main_result} | {
        name: method
        for name, method in main_methods(assessment).items()
        if method.details.rule == "own" or (name in assessment.tracked and method.details.rule != "constant")
    }


def uncorrected(assessment: Assessment) -> str | None:
    """The name of the main method without its correction for groups, if the study ran that."""
    correction = assessment.main_result.details.correction
    return correction.uncorrected if correction and correction.uncorrected in assessment.methods else None


def single_attributes(assessment: Assessment) -> dict[str, AttributeResult]:
    """The main method's results by each attribute but the pairs. The first is the main one."""
    results = assessment.main_result.by_attribute.items()
    return {name: result for name, result in results if name == assessment.attribute or CROSS not in name}


def leading_inputs(assessment: Assessment) -> list[InputImportance]:
    """Each whole modality, with those of its features that lead for the label or for the attribute."""
    rows = assessment.importance.rows
    by_label, by_attribute = (ranked_inputs(rows, target) for target in ("label", "attribute"))
    in_turn = filter(None, chain.from_iterable(zip_longest(by_label, by_attribute)))
    leading = list(dict.fromkeys(in_turn))[:MOST_FEATURES]
    shown = [row for row in rows if row.feature is None] + [row for row in by_label if row in leading]
    modalities = list(dict.fromkeys(row.modality for row in shown))
    return sorted(shown, key=lambda row: modalities.index(row.modality))
