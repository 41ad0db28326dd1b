"""The report stage: from a study's predictions to its metrics and reports."""

from collections.abc import Iterable
from pathlib import Path

from fairrefuse import layout
from fairrefuse.errors import FairReFuseError, warn
from fairrefuse.fairness.figures import Figures, figures_of
from fairrefuse.params.report import ReportParams
from fairrefuse.report.study import Split, Study
from fairrefuse.report.terminal import print_study
from fairrefuse.report.tracked import write_tracked
from fairrefuse.report.wording import rounded
from fairrefuse.storage import FORMAT_VERSION, read_json, write_json


def write_report(params: ReportParams, root: Path = Path()) -> None:
    study = Study.load(params, root)
    if not study.reported.methods:
        raise FairReFuseError(f"{layout.PREDICTIONS} has no labelled test or validation people to report on.")
    methods = _figures(study.reported, study.reported.methods)
    for name in params.report.tracked:
        if name not in methods:
            warn(
                f"`report.tracked` names {name}, which this study did not run. It ran: {', '.join(methods)}."
            )
    tracked = {name: methods[name] for name in params.report.tracked if name in methods}
    write_tracked(
        tracked,
        _figures(study.validation, tracked),
        root / layout.METRICS,
        used_for_selection=study.reported is study.validation,
    )
    source = read_json(root / layout.FINDINGS)["source"]
    results = {
        "format": FORMAT_VERSION,
        "source": source,
        "split": study.reported.name,
        "attribute": params.data.attribute,
        "methods": {name: {"details": study.details[name], **figures} for name, figures in methods.items()},
    }
    write_json(rounded(results), root / layout.REPORTS / "results.json")
    print_study(
        tracked, split=study.reported.name, attribute=params.data.attribute, simulated=source == "simulated"
    )


def _figures(split: Split, names: Iterable[str]) -> dict[str, Figures]:
    return {
        name: figures_of(split.methods[name], split.grouping, split.neighbours)
        for name in names
        if name in split.methods
    }
