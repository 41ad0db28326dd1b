"""One pass over a second cohort: ingest's checks and `predict`'s scores."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairrefuse.assessment.groups import Grouping
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan, scan_cohort
from fairrefuse.config import Params
from fairrefuse.model.scorer import Scorer
from fairrefuse.model.stored import Model
from fairrefuse.reading.samples import build_samples
from fairrefuse.sources import open_source


@dataclass(frozen=True)
class ScoredCohort:
    """The arrays and `scores` are in the order of `scan.samples`."""

    scan: Scan
    scores: pd.DataFrame  # as `predict` writes them
    means: dict[str, np.ndarray]  # by modality, with the model's features as columns
    points: dict[str, np.ndarray]  # by modality, in its neighbour bank's space; NaN where it is missing
    findings: list[Finding]  # on whether the model can take this input


def score_cohort(
    model: Model, params: Params, reference: str | None = None, *, trained_on: Collection[str] = ()
) -> ScoredCohort:
    """Everyone with a label is scored, whatever their split, but for the people in `trained_on`.

    A `reference` that names no group is refused before the recordings are read.
    """
    cohort = open_source(params, labelled=True, trained=model.plan)
    listed = build_samples(cohort, params).drop(columns="split", errors="ignore")
    if trained_on:
        listed = listed[~listed["person_id"].isin(trained_on)].reset_index(drop=True)
        ineligible = {**cohort.ineligible, "the model was trained on them": len(trained_on)}
        cohort = replace(cohort, ineligible=ineligible)
    if listed["label"].isna().all():
        raise FairReFuseError(f"Nobody in {params.data.path} has a label. `fairrefuse predict` needs none.")
    Grouping.of(listed, reference=reference).require_reference("--reference")

    scorer = Scorer(model, str(params.data.path))
    scan = scan_cohort(cohort, listed, params, scorer.add)
    scorer.finish()
    findings = [
        *scorer.findings(scan.samples["person_id"].nunique()),
        *scorer.absent_modalities(cohort.findings),
    ]
    return ScoredCohort(scan, scorer.scores(), scorer.means(), scorer.points(), findings)
