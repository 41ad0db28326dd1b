"""The ingest stage: survey a source and write its tables. A failure leaves earlier outputs as they were."""

from contextlib import ExitStack
from pathlib import Path

from fairrefuse import layout
from fairrefuse.errors import warn
from fairrefuse.features.recording import Recording
from fairrefuse.features.tables import FeatureWriter
from fairrefuse.ingest.findings import gather_findings, require_training_data
from fairrefuse.ingest.survey import survey_source
from fairrefuse.ingest.wording import count, with_names
from fairrefuse.params.ingest import IngestParams
from fairrefuse.storage import atomically, write_json, write_table


def ingest(params: IngestParams, root: Path = Path()) -> None:
    """Write the samples, splits, features, pooled features and findings of the study at `root`."""
    with ExitStack() as drafts:

        def draft(path: Path) -> Path:
            return drafts.enter_context(atomically(root / path))

        with ExitStack() as open_files:
            writers: dict[str, FeatureWriter] = {}

            def keep(modality: str, sample_id: str, recording: Recording) -> None:
                if modality not in writers:
                    path = draft(layout.modality_table(layout.FEATURES, modality))
                    writer = FeatureWriter(path, recording.features, sequence=recording.times is not None)
                    writers[modality] = open_files.enter_context(writer)
                writers[modality].append(sample_id, recording)

            survey = survey_source(params, keep)

        require_training_data(survey)
        findings = gather_findings(survey, params)
        for modality, pooled in survey.pooled.items():
            pooled.save(draft(layout.modality_table(layout.POOLED, modality)), survey.samples["sample_id"])
        write_table(survey.samples, draft(layout.SAMPLES))
        write_table(survey.splits, draft(layout.SPLITS))
        write_json(findings, draft(layout.FINDINGS))

    for finding in findings["findings"]:
        if finding["warning"]:
            warn(with_names(finding))
    print(f"Read {count(len(survey.samples), 'sample')} from {params.data.source}.")
