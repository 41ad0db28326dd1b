"""A paper's methods section, written from what ran."""

from collections.abc import Iterator

from fairrefuse.assessment.bootstrap import RESAMPLES
from fairrefuse.assessment.descriptions import FlowStep, MethodDetails
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import Assessment
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.report import added_value, claims, fairness, model_text, over_time
from fairrefuse.report.selection import main_methods, single_attributes
from fairrefuse.report.wording import counted, listed, people

_SOURCES = {
    "simulated": "a simulated cohort, which describes no real people",
    "table": "the authors' cohort",
    "nhanes": "the US National Health and Nutrition Examination Survey of 2017-2018",
    **{
        name.lower().replace("d-v", "dv"): f"the {name} corpus"
        for name in ("D-Vlog", "DAIC-WOZ", "E-DAIC", "LMVD")
    },
}
_BASELINES = {
    "logistic": "logistic regression on the same features and summaries, fitted on training and validation "
    "people, with a cross-validated penalty",
    "length": "logistic regression on the recordings' lengths alone",
    "constant": "calling everyone positive",
    "own": "the authors' own predictions",
}


def methods_paragraphs(assessment: Assessment) -> list[str]:
    """A draft of a paper's methods. A sentence is written only if the results show that it holds."""
    parts = (_participants, model_text.predictors, _decisions, model_text.fitting, _evaluation, _statistics)
    return [text for part in parts if (text := " ".join(part(assessment)))]


def _participants(assessment: Assessment) -> Iterator[str]:
    steps = assessment.participants.flow
    if not steps:
        return
    source, analysed = steps[0], next(step for step in steps if step.step == "analysed")
    repeated = source.samples != source.people

    def size(step: FlowStep) -> str:
        return (
            f"{counted(step.samples, 'sample')} from {people(step.people)}"
            if repeated
            else people(step.people)
        )

    origin = _SOURCES.get(str(assessment.source), f"the source {assessment.source}")
    yield f"We used {origin}, with {size(source)}."
    left_out = [
        f"{counted(step.samples, 'sample') if repeated else people(step.people)} because {step.reason}"
        for step in steps
        if step.step == "left out"
    ]
    if left_out:
        yield f"We left out {listed(left_out, most=len(left_out))}, which left {size(analysed)}."
    kinds = {finding.kind for finding in assessment.data.findings}
    if (positive := analysed.positive_people) is not None:
        share = "" if "withheld_labels" in kinds else f" ({positive / analysed.people:.1%})"
        yield f"Of these, {people(positive)}{share} had {'at least one' if repeated else 'a'} positive label."
    if "withheld_labels" in kinds:
        yield "The source withholds some labels."
    if assessment.model and assessment.model.label_rule == "flag" and "label_disagreement" in kinds:
        yield "Labels were the corpus's own binary flags."
    elif severity := assessment.severity:
        yield (
            f"A label was positive at a {severity.instrument or 'symptom'} score of "
            f"{severity.cutoff:g} or more."
        )
    if items := assessment.data.label_items:
        turned = assessment.data.reversed_items
        reversal = f", with {listed(turned, most=len(turned))} scored in reverse" if turned else ""
        yield f"The score was the sum of {listed(items, most=len(items))}{reversal}."
    yield from over_time.windows(assessment, "saw")


def _decisions(assessment: Assessment) -> Iterator[str]:
    """What the checks set aside, and where the authors overruled them."""
    for entry in assessment.data.set_aside:
        # The advice on how to undo it is for the study's owner, and not for a paper.
        yield entry.message.partition(" `reading.")[0]
    for override in assessment.data.overrides:
        yield f"We overruled a check with {override.parameter}. {override.message}"


def _evaluation(assessment: Assessment) -> Iterator[str]:
    study, main = assessment.provenance.study, assessment.main_result
    if assessment.kind == "cohort" and assessment.model:
        developed = people(sum(assessment.model.people.values()))
        yield (
            f"The model had been developed on {developed}, and was applied to this cohort unchanged, "
            f"with its threshold of {assessment.model.threshold:.3g}."
        )
    if study is None:
        return
    if assessment.data.over_time.split_by == "time":
        sizes = [f"{step.samples:,} {step.step}" for step in assessment.participants.flow[-3:]]
        yield (
            "We asked about the future of known people. The model was fitted on labels from before one "
            "date, and tested on the same people's later labels, with no window crossing that date: "
            f"{listed(sizes)} samples."
        )
    elif study.fold_by:
        yield (
            f"Each {study.fold_by} was left out in turn ({study.folds} folds), and the "
            "test predictions were pooled."
        )
    elif study.folds > 1:
        yield (f"We used {study.folds}-fold cross-validation by person, and pooled the test predictions.")
    else:
        parts = [f"{step.people:,} {step.step}" for step in assessment.participants.flow[-3:]]
        official = assessment.data.official_split == "used"
        split = "Keeping the source's own test set" if official else "One random split by person"
        yield f"{split} gave {listed(parts)} people."
    if assessment.data.over_time.split_by == "person":
        yield "This asks about new people: nobody's samples were on both sides of a split."
    if assessment.split == "validation":
        yield "Test labels were withheld, so results are for the validation people, who also guided training."
    if main.seeds > 1:
        drawn = f" on {study.partitions} random partitions into folds" if study.partitions > 1 else ""
        yield f"Training was repeated with {main.seeds} seeds{drawn}, and results were averaged."
    if assessment.model and assessment.model.refitted:
        yield (
            "The final model was fitted on everyone in the same way, and its figures are "
            "cross-validated estimates."
        )
    rivals = [
        _rival(name, method.details)
        for name, method in main_methods(assessment).items()
        if name != assessment.main
    ]
    if rivals:
        yield f"On the same people, we also evaluated {listed(rivals, most=len(rivals))}."
    yield from added_value.how_it_was_measured(assessment)


def _rival(name: str, details: MethodDetails) -> str:
    if details.inputs:
        return f"{name} (tuned logistic regression on {listed(details.inputs, most=len(details.inputs))})"
    return f"{name} ({_BASELINES[details.rule]})" if details.rule in _BASELINES else name


def _statistics(assessment: Assessment) -> Iterator[str]:
    main, everyone = assessment.main_result, assessment.clinical.samples[0].estimates
    estimates = {
        "the AUC": main.performance["auc"],
        "the AUC within groups": main.fairness.auc_within_groups,
        **{name: everyone[name] for name in ("sensitivity", "specificity")},
        "predictive values": everyone["ppv"],
        "calibration": everyone["calibration_slope"],
    }
    if reported := [name for name, estimate in estimates.items() if estimate.value is not None]:
        yield f"We report {listed(reported)}."
    yield from _fairness(assessment)
    yield (
        "Intervals are 95%: Wilson's for rates, Miettinen and Nurminen's for ratios, and Newcombe's for "
        "the AUC."
    )
    if main.samples > main.people:
        yield "They allow for repeated samples through Korn and Graubard's effective sample size."
    if assessment.kind == "study":
        yield (
            "They describe how the fitted models would do on more such test data, and do not cover training "
            "again on other people."
        )
    if assessment.provenance.study and assessment.provenance.study.folds > 1:
        yield (
            "Because each fold trained the other folds' models, variances were multiplied by up to 2 for the "
            "AUC and balanced accuracy, and up to 1.5 for other rates and ratios, by the estimated share of "
            "noise from fitting."
        )
    if assessment.severity_estimates:
        yield (
            "Estimated scores were judged by their mean absolute error, against always guessing the mean, "
            "and by Lin's concordance correlation; by group, also by their bias at equal true severity and "
            "the coverage of their intervals."
        )
    if assessment.within_people:
        yield "We measured the AUC and the correlation with severity both within and between people."
    yield from _comparisons(assessment)
    if assessment.importance.rows:
        yield "An input's importance is the fall in AUC when it is permuted among held-out people."
    yield f"The analysis used fairrefuse {assessment.provenance.version}."


def _fairness(assessment: Assessment) -> Iterator[str]:
    attributes = single_attributes(assessment)
    measured = [
        name
        for name, result in attributes.items()
        if any(result.ratios[ratio].low is not None for ratio in RATIOS)
    ]
    if measured:
        yield (
            f"Fairness by {listed(measured, most=len(measured))} was measured by each group's rates over a "
            f"reference group's. A ratio counted as fair if its interval lay within {BAND[0]} to {BAND[1]}."
        )
    if unmeasured := [name for name in attributes if name not in measured]:
        yield f"Fairness by {listed(unmeasured, most=len(unmeasured), joint='or')} could not be measured."
    yield from fairness.too_small(assessment)


def _comparisons(assessment: Assessment) -> Iterator[str]:
    primary = [found for found in assessment.comparisons if found.primary]
    tested = [found for found in primary if found.adjusted_p is not None]
    untested = [found for found in primary if found.adjusted_p is None]
    bootstrap = f"a paired bootstrap over people ({RESAMPLES:,} resamples)"
    if tested:
        adjustment = (
            f", with Holm's adjustment over {len(primary)} primary comparisons" if len(primary) > 1 else ""
        )
        yield f"Methods were compared by {bootstrap} and seeds{adjustment}."
    elif any(found.value is not None for found in assessment.comparisons):
        yield f"Differences between methods are exploratory, with unadjusted intervals from {bootstrap}."
    if untested:
        reasons = list(dict.fromkeys(claims.why_withheld(found, assessment) for found in untested))
        yield (
            f"We drew no conclusion from {len(untested)} of {counted(len(primary), 'planned comparison')}: "
            f"{'; '.join(reasons)}."
        )
