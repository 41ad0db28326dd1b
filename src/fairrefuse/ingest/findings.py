"""What the user should know about a surveyed source, as data/findings.json stores it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from fairrefuse.errors import FairReFuseError
from fairrefuse.ingest.checks.counts import count_samples
from fairrefuse.ingest.checks.coverage import describe_modalities
from fairrefuse.ingest.checks.duplicates import find_duplicates
from fairrefuse.ingest.checks.pitch import check_pitch
from fairrefuse.ingest.checks.shift import find_shift
from fairrefuse.ingest.checks.shortcuts import find_shortcuts
from fairrefuse.ingest.cohort import Finding
from fairrefuse.ingest.samples import sample_findings
from fairrefuse.ingest.survey import Survey
from fairrefuse.params.ingest import IngestParams
from fairrefuse.reading.ids import natural_order
from fairrefuse.storage import FORMAT_VERSION

CHECKS = (count_samples, describe_modalities, find_duplicates, find_shortcuts, find_shift, check_pitch)


def gather_findings(survey: Survey, params: IngestParams) -> dict[str, Any]:
    findings = [
        *survey.exclusions.findings(),
        *_merged(survey.source_findings),
        *sample_findings(survey.samples, params.data.attribute),
    ]
    if survey.official_split == "dissolved":
        message = (
            f"The source's own split was dissolved into {params.folds} folds, "
            "so results are not comparable with published ones."
        )
        findings.append(Finding("dissolved_split", message))
    results = [check(survey) for check in CHECKS]
    findings += [finding for result in results for finding in result.findings]
    return {
        "format": FORMAT_VERSION,
        "source": params.data.source,
        "official_split": survey.official_split,
        "excluded": len(survey.exclusions.reasons),
        "findings": [asdict(finding) | {"samples": list(finding.samples)} for finding in findings],
        "tables": [asdict(result.table) for result in results if result.table and result.table.rows],
    }


def require_training_data(survey: Survey) -> None:
    for name, pooled in survey.pooled.items():
        having = survey.splits["sample_id"].isin(survey.samples["sample_id"][pooled.present])
        counts = having.groupby([survey.splits["fold"], survey.splits["split"]]).sum()
        for (fold, side), number in counts.items():
            if side != "test" and not number:
                raise FairReFuseError(
                    f"No {side} sample{f' of fold {fold}' if fold else ''} has {name} features. "
                    "Add them, or remove it from `modalities`."
                )


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    samples: dict[Finding, set[str]] = {}
    for finding in findings:
        samples.setdefault(replace(finding, samples=()), set()).update(finding.samples)
    return [
        replace(finding, samples=tuple(sorted(samples[finding], key=natural_order)))
        for finding in sorted(samples, key=lambda finding: (finding.kind, finding.message))
    ]
