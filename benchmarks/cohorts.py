"""Cohorts with trained encoders, made by the stages' own code and kept between runs of a benchmark.

They are kept in .fairrefuse/benchmarks; delete that folder to train again.
"""

import sys
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.core import paths
from fairrefuse.core.embedded import Embedded
from fairrefuse.core.fold import Fold, Run, load_runs
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import atomically, read_table
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.params.study import StudyParams
from fairrefuse.pipeline.ingest import ingest
from fairrefuse.pipeline.train import embed_runs, train_runs

CACHE = Path(__file__).resolve().parents[1] / paths.LOCAL / "benchmarks"


@dataclass(frozen=True)
class TrainedCohort:
    folder: Path
    params: StudyParams
    samples: pd.DataFrame
    pooled: dict[str, Pooled]
    runs: list[tuple[Run, Fold]]

    def embedded(self, modality: str, variant: str, run: Run) -> Embedded:
        embeddings = self.folder / paths.EMBEDDINGS / modality / variant
        if not embeddings.exists():
            with chdir(self.folder), redirect_stdout(sys.stderr), atomically(embeddings) as draft:
                train_runs(modality, [modality], variant, self.params)
                embed_runs(modality, [variant], self.params.seeds, draft)
        return Embedded.load(run.file(embeddings))

    def evidence(self, variant: str, run: Run, fold: Fold, *, scored: bool = False) -> Evidence:
        """With consistency only if `scored`."""
        embedded = {name: self.embedded(name, variant, run) for name in self.pooled}
        consistency = {
            name: score_cohort(embedded[name], pooled, fold, self.params.consistency)[1]["scores"]
            for name, pooled in self.pooled.items()
            if scored
        }
        return Evidence.of(embedded, consistency, self.pooled)


def open_cohort(name: str, **settings: Any) -> TrainedCohort:
    """`settings` are changes to the default params.yaml. Encoders are trained when first asked for."""
    params, folder = StudyParams(**settings), CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder), redirect_stdout(sys.stderr):
        if not paths.FINDINGS.exists():
            ingest(params)
        pooled = {it: Pooled.load(paths.modality_table(paths.POOLED, it)) for it in params.modalities}
        return TrainedCohort(folder, params, read_table(paths.SAMPLES), pooled, list(load_runs(params.seeds)))
