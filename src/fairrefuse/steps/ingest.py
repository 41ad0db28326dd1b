"""The ingest stage: scan a source and write its tables. A failure leaves earlier outputs as they were."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import atomically, write_json, write_table
from fairrefuse.base.wording import count, with_names
from fairrefuse.cohort.choices import ChoiceNeededError, asking_once, with_command
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.feature_tables import FeatureWriter
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.scan import Scan, scan_cohort
from fairrefuse.cohort.screening import screened_scan
from fairrefuse.config import Params, ReadingSettings, parse_params
from fairrefuse.reading.plan import ReadPlan, read_plan
from fairrefuse.reading.samples import build_samples
from fairrefuse.sources import open_source
from fairrefuse.steps.check import check_source, gather_findings, is_quick_to_read


def ingest(params: Params, root: Path = Path()) -> None:
    """Read the source into the study at `root`, and warn of what was found. A stop ends in a command."""
    kept = read_plan(root / paths.READ_PLAN)
    try:
        cohort = open_source(params, labelled=True, kept=kept)
        scan, findings = store_cohort(cohort, build_samples(cohort, params), params, root)
    except ChoiceNeededError as error:
        raise _one_stop(error, params, kept) from None
    for finding in findings["findings"]:
        if finding["warning"]:
            warn(with_names(finding))
    print(f"Read {count(len(scan.samples), 'sample')} from {params.data.source}.")


def _one_stop(first: ChoiceNeededError, params: Params, kept: ReadPlan) -> FairReFuseError:
    """The stop and its command, with the stops behind it if the source is quick to read again."""
    chosen = params.reading.model_dump()

    def attempt(suggested: Mapping[str, Any]) -> None:
        if not suggested:
            raise first
        if is_quick_to_read(params):
            given = {key: value for key, value in suggested.items() if key in chosen}
            reading = parse_params(ReadingSettings, chosen | given, origin="The options")
            data = params.data.model_copy(
                update={"attribute": suggested.get("attribute", params.data.attribute)}
            )
            check_source(params.model_copy(update={"reading": reading, "data": data}), kept)

    try:
        asking_once(attempt, chosen)
    except ChoiceNeededError as error:
        first = error
    return with_command(first, ["use"], first.suggested)


def store_cohort(
    cohort: Cohort, samples: pd.DataFrame, params: Params, root: Path, *, test: bool = True
) -> tuple[Scan, dict[str, Any]]:
    """Write the samples, splits, features, pooled features and findings of the study at `root`."""
    with ExitStack() as drafts:

        @cache
        def draft(path: Path) -> Path:
            return drafts.enter_context(atomically(root / path))

        def scan_and_write(cohort: Cohort, listed: pd.DataFrame) -> Scan:
            with ExitStack() as open_files:
                writers: dict[str, FeatureWriter] = {}

                def keep(modality: str, sample_id: str, recording: Recording) -> None:
                    if modality not in writers:
                        path = draft(paths.modality_table(paths.FEATURES, modality))
                        writer = FeatureWriter(path, recording.features, sequence=recording.times is not None)
                        writers[modality] = open_files.enter_context(writer)
                    writers[modality].append(sample_id, recording)

                return scan_cohort(cohort, listed, params, keep, test=test)

        scan = screened_scan(scan_and_write, cohort, samples, params)
        findings = gather_findings(scan)
        for modality, pooled in scan.pooled.items():
            pooled.save(draft(paths.modality_table(paths.POOLED, modality)), scan.samples["sample_id"])
        write_table(scan.samples, draft(paths.SAMPLES))
        write_table(scan.splits, draft(paths.SPLITS))
        write_json(findings, draft(paths.FINDINGS))
    return scan, findings
