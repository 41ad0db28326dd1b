"""One pass over a second cohort: ingest's checks and `predict`'s scores."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.samples import build_samples
from fairrefuse.data.scan import Scan, scan_cohort
from fairrefuse.data.stream import open_source
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.fusion.consistency import points_of
from fairrefuse.model.scoring import apply_modalities, score_table
from fairrefuse.model.stored import Model
from fairrefuse.params.ingest import IngestParams
from fairrefuse.pipeline.predict import CELLS_AT_ONCE


@dataclass(frozen=True)
class ScoredCohort:
    """The arrays and `scores` are in the order of `scan.samples`."""

    scan: Scan
    scores: pd.DataFrame  # as `predict` writes them
    means: dict[str, np.ndarray]  # by modality, with the model's features as columns
    points: dict[str, np.ndarray]  # by modality, in its neighbour bank's space; NaN where it is missing


def score_cohort(model: Model, params: IngestParams, reference: str | None = None) -> ScoredCohort:
    """Everyone with a label is scored, whatever split the source puts them in.

    A `reference` that names no group is refused before the recordings are read.
    """
    cohort = open_source(params, labelled=True)
    listed = build_samples(cohort, params).drop(columns="split", errors="ignore")
    if listed["label"].isna().all():
        raise FairReFuseError(f"Nobody in {params.data.path} has a label. `fairrefuse predict` needs none.")
    Grouping.of(listed, reference=reference).require_reference("--reference")
    scorer = _Scorer(model, str(params.data.path))
    scan = scan_cohort(cohort, listed, params, scorer.add)
    scorer.score_pending()
    means, points = (
        {name: np.concatenate(batches) for name, batches in arrays.items()}
        for arrays in (scorer.means, scorer.points)
    )
    return ScoredCohort(scan, pd.concat(scorer.tables, ignore_index=True), means, points)


class _Scorer:
    """Scores recordings in batches as they are read, so that memory is bounded."""

    def __init__(self, model: Model, where: str) -> None:
        self._model, self._where = model, where
        self._pending: dict[str, dict[str, Recording]] = defaultdict(dict)
        self._cells = 0
        self.tables: list[pd.DataFrame] = []
        self.means: dict[str, list[np.ndarray]] = defaultdict(list)
        self.points: dict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, modality: str, sample_id: str, recording: Recording) -> None:
        if self._cells >= CELLS_AT_ONCE and sample_id not in self._pending:
            self.score_pending()
        self._pending[sample_id][modality] = recording
        self._cells += recording.values.size

    def score_pending(self) -> None:
        try:
            outputs = apply_modalities(self._model, list(self._pending.items()))
        except FairReFuseError as error:
            raise FairReFuseError(f"{self._where}: {error}") from None
        self.tables.append(score_table(self._model, list(self._pending), outputs))
        for name, it in outputs.items():
            self.means[name].append(it.pooled.means)
            if bank := self._model.modalities[name].bank:
                points = points_of(it.embedded, it.pooled, bank.scaler)
                self.points[name].append(np.where(it.embedded.present[:, None], points, np.nan))
        self._pending.clear()
        self._cells = 0
