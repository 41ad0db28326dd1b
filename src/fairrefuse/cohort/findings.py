"""What the user should know about a scanned source, as data/findings.json stores it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import FORMAT_VERSION
from fairrefuse.cohort.checks.account import account_of, describe_account, find_unused_settings, flow
from fairrefuse.cohort.checks.counts import count_samples
from fairrefuse.cohort.checks.coverage import describe_modalities
from fairrefuse.cohort.checks.leaks import warn_of_leaks
from fairrefuse.cohort.checks.links import find_linked_folders
from fairrefuse.cohort.checks.pitch import check_pitch
from fairrefuse.cohort.checks.recording_quality import check_recordings, describe_extractors
from fairrefuse.cohort.checks.shift import find_shift
from fairrefuse.cohort.checks.shortcuts import find_shortcuts
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Finding
from fairrefuse.cohort.ids import natural_order
from fairrefuse.cohort.samples import sample_findings
from fairrefuse.cohort.scan import Scan
from fairrefuse.config import Params
from fairrefuse.reading.attributes import audited_by_default

CHECKS = (
    describe_account,
    count_samples,
    describe_modalities,
    find_shift,
    check_pitch,
)


def gather_findings(scan: Scan, params: Params) -> dict[str, Any]:
    findings = [
        *scan.exclusions.findings(),
        *find_linked_folders(params),
        *_merged(scan.cohort.findings),
        *([] if params.for_a_model else find_unused_settings(scan, params.reading)),
        *sample_findings(scan.samples, params.data.attribute),
    ]
    if scan.official_split == "dissolved":
        message = (
            f"The source's own split was replaced by {scan.splits['fold'].nunique()} folds, "
            "so results are not comparable with published ones."
        )
        findings.append(Finding("dissolved_split", message))
    results = [check(scan) for check in CHECKS]
    results += [find_shortcuts(scan, training=not params.for_a_model), warn_of_leaks(scan, params)]
    results += check_recordings(scan)
    findings += [finding for result in results for finding in result.findings]
    findings = require_settled(findings, params.reading.accept)
    return {
        "format": FORMAT_VERSION,
        "source": params.data.source,
        "official_split": scan.official_split,
        "excluded": len(scan.exclusions.reasons),
        "flow": flow(scan),
        "account": [asdict(use) | {"names": list(use.names)} for use in account_of(scan)],
        "severity": _scale(scan),
        "cleaning": {name: decided.model_dump() for name, decided in scan.cohort.cleaning.items()},
        "attributes": audited_by_default(scan.samples),
        **describe_extractors(scan),
        "findings": [asdict(finding) | {"samples": list(finding.samples)} for finding in findings],
        "overrides": [
            {"kind": finding.kind, "message": finding.message, "parameter": finding.overridden_by}
            for finding in findings
            if finding.overridden_by
        ],
        "tables": [asdict(result.table) for result in results if result.table and result.table.rows],
    }


def _scale(scan: Scan) -> dict[str, Any] | None:
    if scan.cohort.severity is None:
        return None
    return {key: value for key, value in vars(scan.cohort.severity).items() if key != "scores"}


def require_training_data(scan: Scan) -> None:
    for name, pooled in scan.pooled.items():
        having = scan.splits["sample_id"].isin(scan.samples["sample_id"][pooled.present])
        counts = having.groupby([scan.splits["fold"], scan.splits["split"]]).sum()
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
