"""Sentences on what the model adds to what was already known."""

from collections.abc import Iterator

from fairrefuse.assessment.reliance import at_chance
from fairrefuse.assessment.results import AddedValue, Assessment
from fairrefuse.report.wording import counted, listed, number, with_interval

# A gain in AUC whose whole interval is below this is none in practice.
TRIFLE = 0.02


def what_it_adds(assessment: Assessment) -> Iterator[str]:
    """The model and the strongest baseline together, against that baseline alone."""
    if not assessment.added_value:
        return
    strongest, *weaker = assessment.added_value
    others = "".join(
        f"; {number(result.baseline_auc.value)} from {_inputs(assessment, result)}" for result in weaker
    )
    yield (
        f"From {_inputs(assessment, strongest)} alone, the AUC is {number(strongest.baseline_auc.value)} "
        f"({strongest.baseline}{others})."
    )
    if strongest.samples < assessment.main_result.samples:
        yield (
            f"On the {counted(strongest.samples, 'sample')} that have one, the model has "
            f"{number(strongest.model_auc.value)}."
        )
    together, gain = number(strongest.together_auc.value), with_interval(strongest.added, 3)
    if strongest.added.is_above(0) and not at_chance(strongest.together_auc):
        yield f"The model adds {gain} to that: together they have {together}."
    else:
        nothing = "nothing" if strongest.added.is_below(TRIFLE) else "nothing that these people can show"
        yield f"The model adds {nothing}: together they have {together}, a difference of {gain}."


def _inputs(assessment: Assessment, result: AddedValue) -> str:
    return listed(assessment.methods[result.baseline].details.inputs or [])


def how_it_was_measured(assessment: Assessment) -> Iterator[str]:
    """For the methods text."""
    if not assessment.added_value:
        return
    baselines = [result.baseline for result in assessment.added_value]
    yield (
        f"To measure what the model adds to {listed(baselines)}, "
        "we added to each baseline's log odds a share of the model's, with one weight that could not be "
        "negative and was fitted without test samples. We compared the AUC of the two together with that of "
        "the baseline alone, by a paired bootstrap over people."
    )
    if "last_score" in baselines:
        yield "For last_score, that comparison used only the samples that had an earlier one."
    if len(baselines) > 1:
        yield "The strongest baseline was the one with the highest test AUC."
