"""The ingest stage: scan a source and write its tables. A failure leaves earlier outputs as they were."""

from contextlib import ExitStack
from pathlib import Path

from fairrefuse.core import paths
from fairrefuse.core.errors import warn
from fairrefuse.core.feature_tables import FeatureWriter
from fairrefuse.core.recording import Recording
from fairrefuse.core.storage import atomically, write_json, write_table
from fairrefuse.data.findings import gather_findings, require_training_data
from fairrefuse.data.scan import scan_source
from fairrefuse.data.wording import count, with_names
from fairrefuse.params.ingest import IngestParams


def ingest(params: IngestParams, root: Path = Path()) -> None:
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

            scan = scan_source(params, keep)

        require_training_data(scan)
        findings = gather_findings(scan, params)
        for modality, pooled in scan.pooled.items():
            pooled.save(draft(paths.modality_table(paths.POOLED, modality)), scan.samples["sample_id"])
        write_table(scan.samples, draft(paths.SAMPLES))
        write_table(scan.splits, draft(paths.SPLITS))
        write_json(findings, draft(paths.FINDINGS))

    for finding in findings["findings"]:
        if finding["warning"]:
            warn(with_names(finding))
    print(f"Read {count(len(scan.samples), 'sample')} from {params.data.source}.")
