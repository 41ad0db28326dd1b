"""From predictions to an `Assessment`: the one route of a study, a second cohort and an audit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.assessment import diagnostics
from fairrefuse.assessment.added_value import added_values
from fairrefuse.assessment.clinical import assess_clinical_use
from fairrefuse.assessment.comparisons import EXPLORED, Comparison, Difference, compare
from fairrefuse.assessment.correction_price import correction_prices
from fairrefuse.assessment.descriptions import FlowStep, MethodDetails, Participants, controls
from fairrefuse.assessment.evaluated import Evaluated, Inputs
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.metrics import assess_method
from fairrefuse.assessment.participants import describe_participants
from fairrefuse.assessment.performance import HEADLINE
from fairrefuse.assessment.plain import rounded
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import Assessment, MethodResult
from fairrefuse.assessment.severity import assess_severity
from fairrefuse.assessment.severity_estimates import assess_estimates
from fairrefuse.assessment.withheld import describe_withheld
from fairrefuse.assessment.within_people import assess_within_people
from fairrefuse.base.workers import map_in_forks

PLAIN_BASELINE = "logistic"  # what a few lines of scikit-learn would give
_FOR_SELECTION = (*HEADLINE, "auc_within_groups", *RATIOS, "consistency", "worst_group_recall")


@dataclass(frozen=True, kw_only=True)
class Questions:
    """What to ask of the predictions. Every method that is named must be among them."""

    main: str | None = None  # the method to judge in full; by default the first tracked one, or the first
    tracked: Sequence[str] | None = None  # by default, the main one
    comparisons: Sequence[Comparison] = ()  # named beforehand, so that they can support a claim
    baseline: str | None = None  # every method is explored against it
    prevalence: float | None = None  # at which to restate the clinical metrics


@dataclass(frozen=True, kw_only=True)
class Context:
    """What is known beside the predictions. Each part adds results, and none is needed."""

    details: Mapping[str, MethodDetails] = field(default_factory=dict)
    inputs: Inputs | None = None  # for consistency
    instrument: str | None = None  # the questionnaire behind the samples' `severity`
    cutoff: float | None = None
    parts: Mapping[str, pd.DataFrame] | None = None  # the samples of each analysis, for the flow
    left_out: Sequence[FlowStep] = ()  # before the samples table
    present: Mapping[str, np.ndarray] = field(default_factory=dict)  # by modality, the samples that have it
    together: pd.DataFrame | None = None  # scores of a method together with each baseline
    with_attribute: pd.DataFrame | None = None  # predictions with each further attribute corrected too
    probe: pd.DataFrame | None = None  # scores for each group, by variant and modality
    without_modality: pd.DataFrame | None = None  # predictions with each modality withheld


def assess(
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    attributes: Mapping[str, Grouping] | None = None,
    questions: Questions | None = None,
    context: Context | None = None,
) -> Assessment:
    """Measure how well some methods predict, and for whom.

    Args:
        predictions: Held-out rows of `sample_id` and `prediction`, and optionally `method`, `score`, `seed`,
            `fold` and `severity_estimate` with its limits. Every method must hold the same samples.
        samples: One row a sample, with `sample_id`, `person_id`, `label`, and optionally `severity`.
        attributes: Each attribute's groups, the main one first. By default, the column `group`.
        questions: Which methods to feature and to compare.
        context: What else is known of the methods and the cohort.

    Returns:
        Every statistic, rounded, and without anything that describes a small group.
    """
    questions, context = questions or Questions(), context or Context()
    attributes = attributes or {"group": Grouping.of(samples)}
    evaluated = Evaluated.of(predictions, samples, attributes, context.inputs)
    details = {name: context.details.get(name, MethodDetails()) for name in evaluated.methods}
    candidates = [*filter(None, [questions.main]), *(questions.tracked or ()), *details]
    main = min(candidates, key=lambda name: details[name].rule == "constant")
    tracked = [main] if questions.tracked is None else list(questions.tracked)
    methods = _assess_methods(evaluated, details, main, tracked)
    baseline = next(
        (name for name in (PLAIN_BASELINE, questions.baseline) if name in methods and name != main), None
    )
    exploratory = [
        (method, against, metric)
        for method, against in _pairs_to_explore(methods, main, baseline, questions.baseline)
        for metric in EXPLORED
    ]
    judged, screened = evaluated.methods[main], evaluated.screened
    participants = Participants()
    if context.parts is not None:
        participants = describe_participants(
            samples, attributes, screened, context.parts, context.left_out, context.present
        )
    parts: dict[str, Callable[[], Any]] = {
        "comparisons": lambda: _differences(evaluated, questions.comparisons, exploratory),
        "added_value": lambda: added_values(context.together, predictions, screened.samples, main),
        "without_modality": lambda: diagnostics.without_modality(context.without_modality, evaluated),
        "probe": lambda: diagnostics.probe(context.probe, evaluated),
        "clinical": lambda: assess_clinical_use(judged, screened.attributes, questions.prevalence),
        "severity": lambda: assess_severity(judged, screened.attributes, context.instrument, context.cutoff),
        "severity_estimates": lambda: assess_estimates(judged, screened.attributes),
        "within_people": lambda: assess_within_people(judged, screened.attributes, _times(samples)),
        "correction_prices": lambda: correction_prices(
            context.with_attribute, evaluated, main, methods[main]
        ),
    }
    assessment = Assessment(
        attribute=next(iter(attributes)),
        main=main,
        baseline=baseline,
        tracked=tracked,
        methods=methods,
        withheld=describe_withheld(screened),
        participants=participants,
        **dict(zip(parts, map_in_forks(call, list(parts.values())), strict=True)),
    )
    return rounded(assessment)


def values_for_selection(
    predictions: pd.DataFrame, samples: pd.DataFrame, attributes: Mapping[str, Grouping], inputs: Inputs
) -> dict[str, dict[str, float | None]]:
    """Each method's metrics without intervals, to choose between experiments."""
    predictions = pd.concat(
        map(_on_one_partition, (rows for _, rows in predictions.groupby("method", sort=False)))
    )
    evaluated = Evaluated.of(predictions, samples, attributes, inputs)
    main = dict(list(evaluated.screened.attributes.items())[:1])
    values = {}
    for name, rows in evaluated.methods.items():
        metrics = assess_method(rows, main, neighbours=evaluated.neighbours).metrics()
        values[name] = {metric: metrics[metric].value for metric in _FOR_SELECTION}
    return rounded(values)


def _on_one_partition(rows: pd.DataFrame) -> pd.DataFrame:
    """Seeds with their own folds validate on different people, so their runs are pooled as folds are."""
    if rows.groupby(["fold", "sample_id"]).size().min() == rows["seed"].nunique():
        return rows
    return rows.assign(fold=rows.groupby(["seed", "fold"]).ngroup(), seed=0)


def _times(samples: pd.DataFrame) -> pd.Series | None:
    """What orders a person's samples: their time or, failing that, the number that ends each id."""
    by_id = samples.set_index("sample_id")
    for column in ("label_time", "window_end"):
        if column in by_id and by_id[column].notna().any():
            return by_id[column]
    if not pd.api.types.is_string_dtype(by_id.index):
        return None
    numbers = by_id.index.to_series().str.extract(r"(\d+)$", expand=False).astype(float)
    ordered = (
        numbers.notna().all() and not by_id.assign(number=numbers).duplicated(["person_id", "number"]).any()
    )
    return numbers if ordered else None


def _assess_methods(
    evaluated: Evaluated, details: Mapping[str, MethodDetails], main: str, tracked: Sequence[str]
) -> dict[str, MethodResult]:
    """The points of a sweep are many, so they get the main attribute alone unless something needs more."""
    attributes, correction = evaluated.screened.attributes, details[main].correction

    def assess_one(name: str) -> MethodResult:
        in_full = not details[name].sweep or name in (main, *tracked)
        by_all = in_full or (correction is not None and name == correction.uncorrected)
        return assess_method(
            evaluated.methods[name],
            attributes if by_all else dict(list(attributes.items())[:1]),
            details=details[name],
            neighbours=evaluated.neighbours,
            curves=in_full,
        )

    names = list(dict.fromkeys([main, *tracked, *details]))
    return dict(zip(names, map_in_forks(assess_one, names), strict=True))


def _pairs_to_explore(
    methods: Mapping[str, MethodResult], main: str, its_baseline: str | None, common_baseline: str | None
) -> Iterator[tuple[str, str]]:
    for name, result in methods.items():
        if common_baseline not in (None, name) and result.curves is not None:
            yield name, str(common_baseline)
    yield from controls({name: result.details for name, result in methods.items()})
    if its_baseline is not None:
        yield main, its_baseline


def _differences(
    evaluated: Evaluated, primary: Sequence[Comparison], exploratory: Sequence[Comparison]
) -> list[Difference]:
    """A difference from a known method, such as the constant one, would give a withheld metric away."""
    if not primary and not exploratory:
        return []
    grouping = evaluated.grouping.to_average_over()

    def publishable(found: Difference) -> Difference:
        by_group = found.figure in (*RATIOS, "worst_group_recall")
        if all(map(grouping.may_show, [None, *grouping.names] if by_group else [None])):
            return found
        return Difference(
            reason="too few people have one of the labels" if found.primary else WITHHELD,
            method=found.method,
            against=found.against,
            figure=found.figure,
            primary=found.primary,
            outcome="withheld" if found.primary else "undefined",
        )

    return list(map(publishable, compare(evaluated.methods, grouping, primary, exploratory)))
