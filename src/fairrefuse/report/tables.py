"""The report's tables. The page, CSV, LaTeX and the terminal each draw them in their own way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.performance import HEADLINE
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.report.wording import number

PAPER_RULES = ("alone", "cross_attention", "ensemble", "stacking", "refnet")
PAPER_VARIANTS = ("plain", "cid", "cid_shuffled")
PAPER_RATIOS = ("statistical_parity", "equal_opportunity", "equalised_odds", "equal_accuracy")
EXPLORED = ("auc", "auc_within_groups", "balanced_accuracy", "worst_group_recall", "equalised_odds")
TRADE_OFF = (*EXPLORED, "consistency")
PRICE = (*EXPLORED[:3], "equal_opportunity", "false_positive_parity")
WHOLE = "(all)"  # in place of a feature, for a whole modality
MOST_FEATURES = 12
PER_1000 = dict.fromkeys(["missed_per_1000", "false_alarms_per_1000"], 0)
AVERAGED = ("accuracy", *(f"{form}_{name}" for form in ("macro", "weighted") for name in HEADLINE[:3]))
GROUP_METRICS = (
    "people",
    "positive_people",
    "base_rate",
    "recall",
    "false_positive_rate",
    "auc",
    "calibration_gap",
)


@dataclass(frozen=True)
class Table:
    """Every row has the same keys. A cell is text, a number, None, or an estimate's mapping."""

    title: str
    rows: list[Metrics]
    decimals: int = 2
    column_decimals: Mapping[str, int] = field(default_factory=dict)

    def places(self, column: str) -> int:
        return self.column_decimals.get(column, self.decimals)

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])

    def only(self, **wanted: Iterable[str]) -> "Table":
        rows = [row for row in self.rows if all(row[key] in values for key, values in wanted.items())]
        return replace(self, rows=rows)

    def without(self, *columns: str) -> "Table":
        rows = [{key: cell for key, cell in row.items() if key not in columns} for row in self.rows]
        return replace(self, rows=rows)


def main_methods(results: Metrics) -> dict[str, Metrics]:
    """All but the extra points of a sweep, which have no breakdowns."""
    return {name: metrics for name, metrics in results["methods"].items() if "curves" in metrics}


def featured_methods(results: Metrics) -> dict[str, Metrics]:
    """The method that the report is about, then the tracked ones and the user's own."""
    methods = main_methods(results)
    real = {name: metrics for name, metrics in methods.items() if metrics["details"]["rule"] != "constant"}
    chosen = [name for name in real if name in results["tracked"] or real[name]["details"]["rule"] == "own"]
    return {name: methods[name] for name in [results["main"], *chosen]}


def method_details(methods: Mapping[str, Metrics]) -> dict[str, Metrics]:
    return {name: metrics["details"] for name, metrics in methods.items()}


def pick(metrics: Metrics, names: Iterable[str]) -> Metrics:
    flat = metrics.get("performance", {}) | metrics
    return {name: flat[name] for name in names if name in flat}


def tables_of(results: Metrics) -> dict[str, Table]:
    """The tables that have rows, by file name."""
    methods, everything = main_methods(results), results["methods"]

    def by_method(*names: str) -> list[Metrics]:
        return [{"method": method, **pick(metrics, names)} for method, metrics in methods.items()]

    attributes = [
        (method, attribute, block)
        for method, metrics in methods.items()
        for attribute, block in {results["attribute"]: metrics, **metrics["attributes"]}.items()
    ]
    groups = [
        ({"method": method, "attribute": attribute, "group": name}, block["reference"], group)
        for method, attribute, block in attributes
        for name, group in block["groups"].items()
    ]
    tables = {
        "performance": Table(
            "Headline metrics",
            by_method("auc", "auc_within_groups", *reversed(HEADLINE), "worst_group_recall"),
        ),
        "averages": Table("Macro and weighted averages over both classes", by_method(*AVERAGED)),
        "fairness": Table(
            "Fairness ratios", [row | {"attribute": results["attribute"]} for row in by_method(*RATIOS)]
        ),
        "consistency": Table("Consistency", _consistency(methods)),
        "groups": Table("Each group", [names | pick(group, GROUP_METRICS) for names, _, group in groups]),
        "group_ratios": Table(
            "Each group's ratios to the reference group",
            [
                names | {"reference": base} | pick(group, RATIOS)
                for names, base, group in groups
                if "base_rate_ratio" in group
            ],
        ),
        "attributes": Table(
            "Each attribute's verdict, and the group that causes it",
            [
                {"method": method, "attribute": name, **pick(block, RATIOS)}
                for method, name, block in attributes
            ],
        ),
        "ablation": Table("Ablation", _ablation(methods)),
        "k_sweep": Table(
            "The number of neighbours", _sweep(everything, "k", results["provenance"].get("consistency_k"))
        ),
        "frontier": Table("The accuracy-fairness frontier", _sweep(everything, "strength")),
        "seeds": Table("Lowest and highest over seeds", _seed_ranges(methods)),
        "primary_comparisons": Table("Primary comparisons", _primary(results["comparisons"]), 3),
        "exploratory_comparisons": Table("Exploratory differences", _exploratory(results["comparisons"]), 3),
        "probe": Table(
            "Group information in the embeddings",
            [{"attribute": results["attribute"]} | row for row in results["probe"]],
        ),
        "without_modality": Table("With one modality withheld", results["without_modality"]),
        "paper": Table("Comparison with the paper", results["paper"]["rows"] if results["paper"] else []),
        "correction": Table("With and without the correction", _correction(results)),
        **_main_method_tables(results),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _main_method_tables(results: Metrics) -> dict[str, Table]:
    clinical, severity = results["clinical"], results["severity"] or {"bands": [], "gaps": []}
    by_sample = "Clinical figures" + ", by sample" * bool(clinical["people"])
    stated = f"Clinical figures at a prevalence of {100 * (clinical['prevalence'] or 0):g}%"
    importance = [
        {"modality": row["modality"], "feature": row["feature"] or WHOLE}
        | {f"{target}_importance": row[target] for target in ("label", "attribute")}
        for row in results["importance"]["rows"]
    ]
    return {
        "clinical": Table(by_sample, clinical["samples"], 2, PER_1000),
        "clinical_by_person": Table("Clinical figures, by person", clinical["people"], 2, PER_1000),
        "clinical_at_prevalence": Table(stated, clinical["at_prevalence"], 2, PER_1000),
        "severity": Table("Decisions by symptom score", severity["bands"]),
        "severity_gaps": Table("Extra points needed to be flagged", severity["gaps"], 1),
        "importance": Table("Drop in AUC when an input is permuted", importance, 3),
        "shift": Table("Shift from the training cohort", results["shift"]),
        "flow": Table("Flow of participants", results["participants"]["flow"]),
        "characteristics": Table("The cohort", results["participants"]["characteristics"]),
    }


def leading_inputs(rows: list[Metrics]) -> list[Metrics]:
    """Of the importance table: each whole modality, with its features that lead for either target."""

    def ranked(rows: Iterable[Metrics], target: str) -> list[Metrics]:
        return sorted(rows, key=lambda row: -(row[f"{target}_importance"]["value"] or 0))

    features = [row for row in rows if row["feature"] != WHOLE]
    pairs = zip(ranked(features, "label"), ranked(features, "attribute"), strict=True)
    leading = list({id(row): row for pair in pairs for row in pair}.values())[:MOST_FEATURES]
    shown = [row for row in rows if row["feature"] == WHOLE] + ranked(leading, "label")
    modalities = list(dict.fromkeys(row["modality"] for row in shown))
    return sorted(shown, key=lambda row: modalities.index(row["modality"]))


def uncorrected(results: Metrics) -> str | None:
    """The main method without its correction for groups, if the study ran that."""
    name = (results["methods"][results["main"]]["details"].get("correction") or {}).get("uncorrected")
    return name if name in results["methods"] else None


def _correction(results: Metrics) -> list[Metrics]:
    if not (without := uncorrected(results)):
        return []
    pair = {name: results["methods"][name] for name in (without, results["main"])}
    further = pair[results["main"]]["details"]["correction"]["further_attributes"]
    return [
        {"attribute": attribute, "method": name, "corrected": name != without}
        | pick(metrics | metrics.get("attributes", {}).get(attribute, {}), PRICE)
        for attribute in [results["attribute"], *(it for it in further if it in pair[without]["attributes"])]
        for name, metrics in pair.items()
    ]


def _consistency(methods: Mapping[str, Metrics]) -> list[Metrics]:
    return [
        {"method": name, "consistency": found, **pick(found, ["chance", "above_chance"])}
        for name, metrics in methods.items()
        if (found := metrics.get("consistency"))
    ]


def _ablation(methods: Mapping[str, Metrics]) -> list[Metrics]:
    order = {
        name: (PAPER_RULES.index(rule), details["modality"] or "", PAPER_VARIANTS.index(variant))
        for name, details in method_details(methods).items()
        if (rule := details["rule"]) in PAPER_RULES and (variant := details["variant"]) in PAPER_VARIANTS
    }
    shown = (*HEADLINE[:4], *PAPER_RATIOS, "consistency")
    return [{"method": name, **pick(methods[name], shown)} for name in sorted(order, key=order.__getitem__)]


def _sweep(methods: Mapping[str, Metrics], setting: str, usual: int | None = None) -> list[Metrics]:
    """`usual` is the setting of the method that was swept, where its details do not give it."""
    details = method_details(methods)
    swept = {(found["variant"], found["rule"]) for found in details.values() if found[setting] is not None}
    rows = [
        {"method": name, setting: usual if found[setting] is None else found[setting]}
        | pick(methods[name], TRADE_OFF)
        for name, found in details.items()
        if (found["variant"], found["rule"]) in swept
    ]
    return sorted(rows, key=lambda row: row[setting]) if len(rows) > 1 else []


def _seed_ranges(methods: Mapping[str, Metrics]) -> list[Metrics]:
    def spread(estimate: Metrics) -> str | None:
        ends = estimate["seed_min"], estimate["seed_max"]
        return None if None in ends else " to ".join(map(number, ends))

    shown = ("auc", "balanced_accuracy", "f1", "equal_opportunity", "false_positive_parity", "consistency")
    return [
        {"method": name, **{key: spread(estimate) for key, estimate in pick(metrics, shown).items()}}
        for name, metrics in methods.items()
        if metrics["seeds"] > 1
    ]


def _primary(comparisons: list[Metrics]) -> list[Metrics]:
    columns = ("method", "against", "figure", "difference", "adjusted_p", "outcome")
    return [pick(row | {"difference": row}, columns) for row in comparisons if row["primary"]]


def _exploratory(comparisons: list[Metrics]) -> list[Metrics]:
    pairs: dict[tuple[str, str], Metrics] = {}
    for found in comparisons:
        pairs.setdefault((found["method"], found["against"]), {})[found["figure"]] = found
    return [
        {"method": method, "against": against, **pick(metrics, EXPLORED)}
        for (method, against), metrics in pairs.items()
        if set(EXPLORED) <= set(metrics)
    ]
