"""The report stage: a study's assessment, as its report and its tracked metrics."""

from pathlib import Path

from fairrefuse.assessment.study import assess_study
from fairrefuse.base import paths
from fairrefuse.config import Params
from fairrefuse.report.folder import write_folder
from fairrefuse.report.terminal import print_line, print_study
from fairrefuse.report.tracked import write_tracked


def write_report(params: Params, root: Path = Path()) -> None:
    """Write reports/ and metrics/ in the study at `root`, and print the headline metrics."""
    assessment = assess_study(params, root)
    write_folder(assessment, root / paths.REPORTS)
    write_tracked(assessment, root / paths.METRICS, params.report.validation)
    print_study(assessment)
    print_line(f"The report, about {assessment.main}: {paths.REPORTS / 'report.html'}")
