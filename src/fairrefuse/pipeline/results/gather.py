"""Everything that a study found, as plain data. The page and the tables are views of it."""

import hashlib
from collections.abc import Iterator, Mapping

from fairrefuse import __version__
from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError, warn
from fairrefuse.core.storage import FORMAT_VERSION
from fairrefuse.evaluation.attributes import intersections, refuse_many_groups
from fairrefuse.evaluation.comparisons import Comparison, compare
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.params.report import ReportParams, ReportSettings
from fairrefuse.pipeline.results import diagnostics
from fairrefuse.pipeline.results.artifacts import Study
from fairrefuse.report.claims import controls
from fairrefuse.report.paper import compare_with_paper

EXPLORED = ("auc", "balanced_accuracy", "worst_group_recall", "equalised_odds")
# Without `report.attributes`: the first few columns that look like categories.
MOST_FOUND_ATTRIBUTES, MOST_FOUND_GROUPS = 3, 12
_NOT_ATTRIBUTES = ("sample_id", "person_id", "label", "group")


def results_of(study: Study, params: ReportParams) -> Metrics:
    split, settings, source = study.reported, params.report, study.findings["source"]
    tracked = [name for name in settings.tracked if _ran(name, "tracked", study)]
    others = _other_attributes(study, params)
    methods = {}
    for name in dict.fromkeys([*tracked, *split.methods]):
        predictions, details = split.methods[name], study.details[name]
        methods[name] = {"details": details, **metrics_of(predictions, split.grouping, split.neighbours)}
        if not details["sweep"] or name in tracked:
            methods[name] |= breakdowns(predictions, split.grouping, others)
    for name in params.own_predictions.keys() - methods.keys():
        warn(f"{name} is left out: this report is on {split.name} people, and its file has no rows for them.")
    primary = [
        (wanted.method, wanted.against, str(wanted.figure))
        for wanted in settings.comparisons
        if _ran(wanted.method, "comparisons", study) and _ran(wanted.against, "comparisons", study)
    ]
    differences = compare(
        split.methods, split.grouping, primary, list(_exploratory(methods, settings, study))
    )
    return {
        "format": FORMAT_VERSION,
        "source": source,
        "split": split.name,
        "attribute": params.data.attribute,
        "tracked": tracked,
        "methods": methods,
        "comparisons": [vars(difference) for difference in differences],
        "probe": diagnostics.probe(study),
        "without_modality": diagnostics.without_modality(study),
        "paper": compare_with_paper(source, methods),
        "data": _data(study),
        "provenance": _provenance(study, params),
    }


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


def _other_attributes(study: Study, params: ReportParams) -> dict[str, Grouping]:
    samples, trained, names = study.samples, params.data.attribute, params.report.attributes
    columns = [name for name in samples if name not in _NOT_ATTRIBUTES]
    if names is None:
        # A copy of the label, or of the trained attribute under another spelling, adds nothing.
        names = [
            name
            for name in columns
            if 2 <= samples[name].nunique() <= MOST_FOUND_GROUPS
            and samples.groupby(name)[["group", "label"]].nunique().max().min() > 1
        ][:MOST_FOUND_ATTRIBUTES]
    for name in names:
        if name not in columns:
            raise FairReFuseError(
                f"params.yaml: `report.attributes` names {name!r}, but the cohort has {', '.join(columns)}."
            )
        refuse_many_groups(samples[name], "params.yaml, `report.attributes`")
    others = {name: Grouping.of(samples, name) for name in names if name != trained}
    people = study.reported.samples[["sample_id", "person_id"]]
    return others | intersections(people, {trained: study.reported.grouping, **others})


def _data(study: Study) -> Metrics:
    """The findings without their lists of samples."""
    found = study.findings
    notes = [{key: finding[key] for key in ("message", "warning")} for finding in found["findings"]]
    return {"findings": notes, **{key: found[key] for key in ("official_split", "excluded", "tables")}}


def _provenance(study: Study, params: ReportParams) -> Metrics:
    with (study.root / paths.PREDICTIONS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "version": __version__,
        "cohort_people": study.samples["person_id"].nunique(),
        "modalities": params.modalities,
        "folds": study.folds,
        "seeds": list(next(iter(study.reported.methods.values())).seeds),
        **params.model_dump(include={"lr", "batch_size", "epochs", "split_seed"}),
        "consistency_k": params.consistency.k,
        "predictions_sha256": digest,
    }
