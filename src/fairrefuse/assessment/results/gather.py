"""Everything that a study found, as plain data. The page and the tables are views of it."""

import hashlib
from collections.abc import Iterator, Mapping

import pandas as pd

from fairrefuse import __version__
from fairrefuse.assessment.comparisons import Comparison, Difference, compare
from fairrefuse.assessment.groups import WITHHELD
from fairrefuse.assessment.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import diagnostics
from fairrefuse.assessment.results.artifacts import Split, Study
from fairrefuse.assessment.results.one_method import cohort_description, describe_model, one_method_results
from fairrefuse.base import paths
from fairrefuse.base.errors import warn
from fairrefuse.config import Params, ReportSettings
from fairrefuse.report.claims import controls
from fairrefuse.report.paper import compare_with_paper
from fairrefuse.report.tables import EXPLORED
from fairrefuse.report.tracked import values_of

# What a few lines of scikit-learn would give.
PLAIN_BASELINE = "logistic"


def results_of(study: Study, params: Params) -> Metrics:
    split, settings, source = study.reported, params.report, study.findings["source"]
    tracked = [name for name in settings.tracked if _ran(name, "tracked", study)]
    main = _main_method(study, tracked)
    correction = study.details[main].get("correction") or {}
    attributes = split.screened.attributes
    others = dict(list(attributes.items())[1:])
    methods = {}
    for name in dict.fromkeys([main, *tracked, *split.methods]):
        predictions, details = split.methods[name], study.details[name]
        methods[name] = {"details": details, **metrics_of(predictions, split.grouping, split.neighbours)}
        if not details["sweep"] or name in tracked:
            methods[name] |= breakdowns(predictions, split.grouping, others)
        elif name == correction.get("uncorrected"):
            methods[name]["attributes"] = breakdowns(predictions, split.grouping, others)["attributes"]
    for name in params.own_predictions.keys() - methods.keys():
        warn(f"{name} is left out: this report is on {split.name} people, and its file has no rows for them.")
    primary = [
        (wanted.method, wanted.against, str(wanted.figure))
        for wanted in settings.comparisons
        if _ran(wanted.method, "comparisons", study) and _ran(wanted.against, "comparisons", study)
    ]
    baseline = next((it for it in (PLAIN_BASELINE, settings.baseline) if it in methods and it != main), None)
    exploratory = [
        *_exploratory(methods, settings, study),
        *((main, baseline, it) for it in EXPLORED if baseline),
    ]
    differences = _differences(split, primary, exploratory)
    results = one_method_results(
        main,
        methods[main],
        split.methods[main],
        split.screened,
        study.findings,
        prevalence=settings.prevalence,
    ) | cohort_description(
        study.samples, _parts(study), study.present, split.methods[main], split.screened, study.findings
    )
    results["data"]["findings"][:0] = (
        {"kind": "fitting", "message": message, "warning": True}
        for message in (study.model or {}).get("warnings", ())
    )
    return results | {
        "kind": "study",
        "source": source,
        "split": split.name,
        "baseline": baseline,
        "tracked": tracked,
        "methods": methods,
        "model": study.model and describe_model(study.model) | {"sequences": study.sequences},
        "validation": _validation(study, settings),
        "comparisons": [vars(difference) for difference in differences],
        "importance": _importance(study, main),
        "probe": diagnostics.probe(study),
        "without_modality": diagnostics.without_modality(study),
        "paper": compare_with_paper(source, methods),
        "provenance": _provenance(study, params),
    }


def _differences(split: Split, primary: list[Comparison], exploratory: list[Comparison]) -> list[Difference]:
    """A difference from a known method, such as the constant one, would give a withheld metric away."""
    grouping = split.grouping.to_average_over()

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

    return list(map(publishable, compare(split.methods, grouping, primary, exploratory)))


def _main_method(study: Study, tracked: list[str]) -> str:
    """The exported method, as that is the one that the user gets."""
    exported = [study.model["method"]] if study.model else []
    ran = [name for name in [*exported, *tracked, *study.reported.methods] if name in study.reported.methods]
    return min(ran, key=lambda name: study.details[name]["rule"] == "constant")


def _parts(study: Study) -> dict[str, pd.DataFrame]:
    """With folds, everyone takes each role in turn."""
    splits, samples = study.splits, study.samples
    if splits["fold"].nunique() > 1:
        return {f"tested once, in {splits['fold'].nunique()} folds": study.reported.evaluated}
    side = splits.set_index("sample_id")["split"].reindex(samples["sample_id"]).to_numpy()
    return {
        name.replace("train", "training"): samples[side == name] for name in ("train", "validation", "test")
    }


def _validation(study: Study, settings: ReportSettings) -> dict[str, Metrics]:
    split = study.validation
    return {
        name: values_of(metrics_of(split.methods[name], split.grouping, split.neighbours))
        for name in settings.tracked
        if name in split.methods
    }


def _importance(study: Study, main: str) -> Metrics:
    found = study.importance if study.importance and study.importance["method"] == main else {}
    return {"rows": found.get("rows", []), "note": found.get("note", "")}


def _ran(name: str, key: str, study: Study) -> bool:
    if name not in study.reported.methods:
        warn(f"`report.{key}` names {name}, which this study did not run. It is skipped.")
    return name in study.reported.methods


def _exploratory(
    methods: Mapping[str, Metrics], settings: ReportSettings, study: Study
) -> Iterator[Comparison]:
    pairs = list(controls(methods))
    if _ran(settings.baseline, "baseline", study):
        others = [name for name in methods if name != settings.baseline and "curves" in methods[name]]
        pairs = [(name, settings.baseline) for name in others] + pairs
    return ((method, against, metric) for method, against in pairs for metric in EXPLORED)


def _provenance(study: Study, params: Params) -> Metrics:
    with (study.root / paths.PREDICTIONS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "version": __version__,
        "cohort_people": study.samples["person_id"].nunique(),
        "modalities": params.modalities,
        "folds": study.splits["fold"].nunique(),
        "seeds": list(next(iter(study.reported.methods.values())).seeds),
        **params.model_dump(include={"lr", "batch_size", "epochs", "split_seed", "fold_by"}),
        "consistency_k": params.consistency.k,
        "predictions_sha256": digest,
    }
