"""The report's tables, each a view of the assessment."""

from collections.abc import Iterable, Mapping

from fairrefuse.assessment.comparisons import EXPLORED, Difference
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.paper import PAPER_RATIOS
from fairrefuse.assessment.performance import HEADLINE
from fairrefuse.assessment.plain import as_row
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import Assessment, InputImportance, MethodResult
from fairrefuse.report.selection import main_methods, uncorrected
from fairrefuse.report.table import Row, Table, pick, rows_of
from fairrefuse.report.wording import number

ABLATED_RULES = ("alone", "cross_attention", "ensemble", "stacking", "refnet")
ABLATED_VARIANTS = ("plain", "cid", "cid_shuffled")
AVERAGED = ("accuracy", *(f"{form}_{name}" for form in ("macro", "weighted") for name in HEADLINE[:3]))
GROUP_COLUMNS = (
    "people",
    "positive_people",
    "base_rate",
    "recall",
    "false_positive_rate",
    "auc",
    "calibration_gap",
)
PER_1000 = dict.fromkeys(["missed_per_1000", "false_alarms_per_1000"], 0)


def tables_of(assessment: Assessment) -> dict[str, Table]:
    """The tables that have rows, by file name."""
    tables = (
        _by_method(assessment) | _by_group(assessment) | _between_methods(assessment) | _of_main(assessment)
    )
    return {name: table for name, table in tables.items() if table.rows}


def _metric_rows(methods: Mapping[str, MethodResult], columns: Iterable[str]) -> list[Row]:
    return [{"method": name, **pick(method.metrics(), columns)} for name, method in methods.items()]


def _by_method(assessment: Assessment) -> dict[str, Table]:
    methods = main_methods(assessment)
    headline = ("auc", "auc_within_groups", *reversed(HEADLINE), "worst_group_recall")
    fairness = [row | {"attribute": assessment.attribute} for row in _metric_rows(methods, RATIOS)]
    consistency = [
        {"method": name, "consistency": result, "chance": result.chance, "above_chance": result.above_chance}
        for name, method in methods.items()
        if (result := method.consistency)
    ]
    return {
        "performance": Table("Headline metrics", _metric_rows(methods, headline)),
        "averages": Table("Macro and weighted averages over both classes", _metric_rows(methods, AVERAGED)),
        "fairness": Table("Fairness ratios", fairness),
        "consistency": Table("Consistency", consistency),
        "seeds": Table("Lowest and highest over seeds", _seed_ranges(methods)),
        "without_modality": Table("With one modality withheld", rows_of(assessment.without_modality)),
        "probe": Table(
            "Group information in the embeddings",
            [{"attribute": assessment.attribute} | row for row in rows_of(assessment.probe)],
        ),
    }


def _seed_ranges(methods: Mapping[str, MethodResult]) -> list[Row]:
    def spread(estimate: Estimate) -> str | None:
        ends = estimate.seed_min, estimate.seed_max
        return None if None in ends else " to ".join(map(number, ends))

    columns = ("auc", "balanced_accuracy", "f1", "equal_opportunity", "false_positive_parity", "consistency")
    return [
        {"method": name} | {column: spread(cell) for column, cell in pick(method.metrics(), columns).items()}
        for name, method in methods.items()
        if method.seeds > 1
    ]


def _by_group(assessment: Assessment) -> dict[str, Table]:
    attributes, groups, ratios = list[Row](), list[Row](), list[Row]()
    for name, method in main_methods(assessment).items():
        for attribute, result in method.by_attribute.items():
            attributes.append({"method": name, "attribute": attribute, **pick(result.ratios, RATIOS)})
            for group_name, group in result.groups.items():
                names = {"method": name, "attribute": attribute, "group": group_name}
                groups.append(names | pick(as_row(group), GROUP_COLUMNS))
                if group.ratios:
                    ratios.append({**names, "reference": result.reference, **pick(group.ratios, RATIOS)})
    return {
        "groups": Table("Each group", groups),
        "group_ratios": Table("Each group's ratios to the reference group", ratios),
        "attributes": Table("Each attribute's verdict, and the group that causes it", attributes),
    }


def _between_methods(assessment: Assessment) -> dict[str, Table]:
    primary = [
        pick(
            vars(found) | {"difference": found},
            ["method", "against", "figure", "difference", "adjusted_p", "outcome"],
        )
        for found in assessment.comparisons
        if found.primary
    ]
    exploratory = [
        {"method": method, "against": against, **differences}
        for (method, against), differences in explored_pairs(assessment).items()
    ]
    study = assessment.provenance.study
    return {
        "primary_comparisons": Table("Primary comparisons", primary, 3),
        "exploratory_comparisons": Table("Exploratory differences", exploratory, 3),
        "ablation": Table("Ablation", _ablation(main_methods(assessment))),
        "k_sweep": Table(
            "The number of neighbours", sweep(assessment, "k", study.consistency_k if study else None)
        ),
        "frontier": Table("The accuracy-fairness frontier", sweep(assessment, "strength")),
        "correction": Table("With and without the correction", _correction(assessment)),
        "paper": Table(
            "Comparison with the paper", rows_of(assessment.paper.rows if assessment.paper else [])
        ),
    }


def explored_pairs(assessment: Assessment) -> dict[tuple[str, str], dict[str, Difference]]:
    """The differences of each pair of methods that was compared on all the explored metrics."""
    pairs: dict[tuple[str, str], dict[str, Difference]] = {}
    for found in assessment.comparisons:
        pairs.setdefault((found.method, found.against), {})[found.figure] = found
    return {pair: pick(found, EXPLORED) for pair, found in pairs.items() if set(EXPLORED) <= set(found)}


def _ablation(methods: Mapping[str, MethodResult]) -> list[Row]:
    order = {
        name: (
            ABLATED_RULES.index(details.rule),
            details.modality or "",
            ABLATED_VARIANTS.index(details.variant),
        )
        for name, method in methods.items()
        if (details := method.details).rule in ABLATED_RULES and details.variant in ABLATED_VARIANTS
    }
    ordered = {name: methods[name] for name in sorted(order, key=order.__getitem__)}
    return _metric_rows(ordered, (*HEADLINE[:4], *PAPER_RATIOS, "consistency"))


def sweep(assessment: Assessment, setting: str, usual: int | None = None) -> list[Row]:
    """The methods that differ only in `setting`. `usual` is its value where the details do not give it."""
    details = {name: method.details for name, method in assessment.methods.items()}
    values = {name: getattr(own, setting) for name, own in details.items()}
    swept = {(own.variant, own.rule) for name, own in details.items() if values[name] is not None}
    rows = [
        {"method": name, setting: usual if values[name] is None else values[name]}
        | pick(assessment.methods[name].metrics(), (*EXPLORED, "consistency"))
        for name, own in details.items()
        if (own.variant, own.rule) in swept
    ]
    return sorted(rows, key=lambda row: row[setting]) if len(rows) > 1 else []


def _correction(assessment: Assessment) -> list[Row]:
    without, correction = uncorrected(assessment), assessment.main_result.details.correction
    if not (without and correction):
        return []
    columns = ("auc", "auc_within_groups", "balanced_accuracy", "equal_opportunity", "false_positive_parity")
    return [
        {"attribute": attribute, "method": name, "corrected": name != without}
        | pick(assessment.methods[name].metrics(attribute), columns)
        for attribute in [assessment.attribute, *correction.further_attributes]
        if attribute in assessment.methods[without].by_attribute
        for name in (without, assessment.main)
    ]


def _of_main(assessment: Assessment) -> dict[str, Table]:
    clinical, severity, participants = assessment.clinical, assessment.severity, assessment.participants
    estimates, within = assessment.severity_estimates, assessment.within_people
    by_sample = "Clinical figures, by sample" if clinical.people else "Clinical figures"
    stated = f"Clinical figures at a prevalence of {100 * (clinical.prevalence or 0):g}%"
    return {
        "clinical": Table(by_sample, rows_of(clinical.samples), 2, PER_1000),
        "clinical_by_person": Table("Clinical figures, by person", rows_of(clinical.people), 2, PER_1000),
        "clinical_at_prevalence": Table(stated, rows_of(clinical.at_prevalence), 2, PER_1000),
        "severity": Table("Decisions by symptom score", rows_of(severity.bands if severity else [])),
        "severity_gaps": Table(
            "Extra points needed to be flagged", rows_of(severity.gaps if severity else []), 1
        ),
        "severity_estimates": Table(
            "Estimates of the symptom score", rows_of(estimates.rows if estimates else [])
        ),
        "within_people": Table("Within and between people", rows_of(within.rows if within else [])),
        "importance": importance_table(assessment.importance.rows),
        "added_value": Table(
            "What the model adds to each baseline", rows_of(assessment.added_value), 2, {"added": 3}
        ),
        "correction_prices": Table(
            "With one more attribute corrected", rows_of(assessment.correction_prices), 3
        ),
        "shift": Table("Shift from the training cohort", rows_of(assessment.shift)),
        "flow": Table("Flow of participants", rows_of(participants.flow)),
        "characteristics": Table("The cohort", rows_of(participants.characteristics)),
    }


def importance_table(inputs: Iterable[InputImportance]) -> Table:
    rows = [
        {"modality": row.modality, "feature": row.feature or "(all)"}
        | {"label_importance": row.label, "attribute_importance": row.attribute}
        for row in inputs
    ]
    return Table("Drop in AUC when an input is permuted", rows, 3)
