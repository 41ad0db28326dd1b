"""The report stage: from a study's predictions to its metrics and reports."""

from pathlib import Path

from fairrefuse.core import paths
from fairrefuse.core.storage import atomically, write_json
from fairrefuse.evaluation.metrics import metrics_of
from fairrefuse.params.report import ReportParams
from fairrefuse.pipeline.results.artifacts import Study
from fairrefuse.pipeline.results.gather import results_of
from fairrefuse.report.exports import write_curves, write_tables
from fairrefuse.report.page import write_page
from fairrefuse.report.summary import summarise
from fairrefuse.report.terminal import print_line, print_study
from fairrefuse.report.tracked import write_tracked
from fairrefuse.report.wording import rounded


def write_report(params: ReportParams, root: Path = Path()) -> None:
    study = Study.load(params, root)
    results = rounded(results_of(study, params))
    results["summary"] = summarise(results)
    with atomically(root / paths.REPORTS) as folder:
        write_json(results, folder / "results.json")
        write_tables(results, folder / "tables")
        write_curves(results, folder / "plots")
        write_page(results, folder / "report.html")

    split, tracked = study.validation, {name: results["methods"][name] for name in results["tracked"]}
    validation = {
        name: metrics_of(split.methods[name], split.grouping, split.neighbours)
        for name in params.report.tracked
        if name in split.methods
    }
    write_tracked(tracked, validation, root / paths.METRICS, used_for_selection=study.reported is split)
    print_study(results)
    print_line(f"The report: {paths.REPORTS / 'report.html'}")
