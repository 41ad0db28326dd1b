"""The ingest stage: scan a source and write its tables. A failure leaves earlier outputs as they were."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.core import paths
from fairrefuse.core.errors import warn
from fairrefuse.core.feature_tables import FeatureWriter
from fairrefuse.core.recording import Recording
from fairrefuse.core.storage import atomically, write_json, write_table
from fairrefuse.data.cohort import Cohort
from fairrefuse.data.findings import gather_findings, require_training_data
from fairrefuse.data.samples import build_samples
from fairrefuse.data.scan import Scan, scan_cohort
from fairrefuse.data.stream import open_source
from fairrefuse.data.wording import count, with_names
from fairrefuse.params.ingest import IngestParams


def ingest(params: IngestParams, root: Path = Path()) -> None:
    cohort = open_source(params, labelled=True)
    scan, findings = store_cohort(cohort, build_samples(cohort, params), params, root)
    for finding in findings["findings"]:
        if finding["warning"]:
            warn(with_names(finding))
    print(f"Read {count(len(scan.samples), 'sample')} from {params.data.source}.")


def store_cohort(
    cohort: Cohort, samples: pd.DataFrame, params: IngestParams, root: Path, *, test: bool = True
) -> tuple[Scan, dict[str, Any]]:
    """Write the samples, splits, features, pooled features and findings of the study at `root`."""
    with ExitStack() as drafts:

        def draft(path: Path) -> Path:
            return drafts.enter_context(atomically(root / path))

        with ExitStack() as open_files:
            writers: dict[str, FeatureWriter] = {}

            def keep(modality: str, sample_id: str, recording: Recording) -> None:
                if modality not in writers:
                    path = draft(paths.modality_table(paths.FEATURES, modality))
                    writer = FeatureWriter(path, recording.features, sequence=recording.times is not None)
                    writers[modality] = open_files.enter_context(writer)
                writers[modality].append(sample_id, recording)

            scan = scan_cohort(cohort, samples, params, keep, test=test)

        require_training_data(scan)
        findings = gather_findings(scan, params)
        for modality, pooled in scan.pooled.items():
            pooled.save(draft(paths.modality_table(paths.POOLED, modality)), scan.samples["sample_id"])
        write_table(scan.samples, draft(paths.SAMPLES))
        write_table(scan.splits, draft(paths.SPLITS))
        write_json(findings, draft(paths.FINDINGS))
    return scan, findings
