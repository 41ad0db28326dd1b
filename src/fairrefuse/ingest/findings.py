"""What the user should know about a surveyed source, as data/findings.json stores it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from fairrefuse.errors import FairReFuseError
from fairrefuse.ingest.cohort import Finding
from fairrefuse.ingest.exclusions import count
from fairrefuse.ingest.samples import sample_findings
from fairrefuse.ingest.survey import Survey
from fairrefuse.params.ingest import IngestParams
from fairrefuse.reading.delimited import abridge
from fairrefuse.reading.ids import natural_order
from fairrefuse.storage import FORMAT_VERSION

NAMED_ON_TERMINAL = 20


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
    for name, pooled in survey.pooled.items():
        if lacking := tuple(survey.samples["sample_id"][~pooled.present]):
            message = f"Kept without {name}: {count(len(lacking), 'sample')}."
            findings.append(Finding("missing_modality", message, warning=False, samples=lacking))
    return {
        "format": FORMAT_VERSION,
        "source": params.data.source,
        "official_split": survey.official_split,
        "excluded": len(survey.exclusions.reasons),
        "findings": [asdict(finding) | {"samples": list(finding.samples)} for finding in findings],
        "tables": [],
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


def with_names(finding: dict[str, Any]) -> str:
    """A stored finding for the terminal, the one place where people are named."""
    names = abridge(finding["samples"], NAMED_ON_TERMINAL)
    return f"{finding['message']} ({names})" if names else finding["message"]
