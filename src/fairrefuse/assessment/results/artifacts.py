"""A finished study's artifacts, cut into the splits that are reported on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fairrefuse.assessment.consistency import input_neighbours
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results.attributes import audited_attributes
from fairrefuse.assessment.screening import Screened, screen
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import check_format, read_json, read_table
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import Params

OWN_PREDICTIONS = paths.EVALUATION / "own"
# What a method's details say when it is not one of the pipeline's.
OWN_METHOD = {"rule": "own", "sweep": False, "needs_group": False} | dict.fromkeys(
    ["variant", "modality", "k", "strength", "fitting_positives"]
)


@dataclass(frozen=True)
class Split:
    """The labelled people of one split, with each method's predictions for them."""

    name: str
    evaluated: pd.DataFrame  # the samples, also those that `screened` leaves out
    screened: Screened
    methods: dict[str, Predictions]
    neighbours: pd.DataFrame | None  # None if the split is empty

    @property
    def samples(self) -> pd.DataFrame:
        return self.screened.samples

    @property
    def grouping(self) -> Grouping:
        return next(iter(self.screened.attributes.values()))


@dataclass(frozen=True)
class Study:
    root: Path
    samples: pd.DataFrame
    splits: pd.DataFrame
    present: dict[str, np.ndarray]  # the samples that have each modality
    sequences: list[str]  # the modalities with several rows a sample
    findings: dict[str, Any]
    details: dict[str, dict[str, Any]]  # what each method is
    model: dict[str, Any] | None  # the exported model's model.json
    importance: dict[str, Any] | None
    validation: Split
    reported: Split  # the test people; the validation people where there are no test labels

    @classmethod
    def load(cls, params: Params, root: Path) -> Self:
        samples, splits = read_table(root / paths.SAMPLES), read_table(root / paths.SPLITS)
        reference = params.data.reference
        cohort = Grouping.of(samples, reference=reference).require_reference("params.yaml: `data.reference`")
        details = _read_stamped(root / paths.EVALUATION / "methods.json")["methods"]
        if taken := [name for name in params.own_predictions if name in details]:
            raise FairReFuseError(
                f"params.yaml: `own_predictions` names {taken[0]}, which is one of this study's methods. "
                "Give yours another name."
            )
        files = [
            paths.PREDICTIONS,
            *(OWN_PREDICTIONS / f"{name}.parquet" for name in params.own_predictions),
        ]
        predictions = pd.concat([_evaluated(read_table(root / file)) for file in files])
        pooled = [Pooled.load(root / paths.modality_table(paths.POOLED, name)) for name in params.modalities]

        findings = _read_stamped(root / paths.FINDINGS)

        def split(name: str, attributes: dict[str, Grouping]) -> Split:
            rows = predictions[predictions["split"] == name]
            evaluated = samples[samples["sample_id"].isin(rows["sample_id"].unique())]
            screened = screen(evaluated, attributes)
            rows = rows[rows["sample_id"].isin(screened.samples["sample_id"])]
            members = samples["sample_id"].isin(screened.samples["sample_id"]).to_numpy()
            methods = {
                str(method): Predictions.of(table) for method, table in rows.groupby("method", sort=False)
            }
            means = [modality.means[members] for modality in pooled]
            neighbours = input_neighbours(samples[members], means, params.consistency.k) if methods else None
            return Split(name, evaluated, screened, methods, neighbours)

        # Test people must not reach a validation metric, even through which group is the largest.
        seen = samples["sample_id"].isin(splits.loc[splits["split"] != "test", "sample_id"])
        selecting = {params.data.attribute: Grouping.of(samples[seen], reference=reference)}
        tested = bool((predictions["split"] == "test").any())
        main = {params.data.attribute: cohort} if tested else selecting
        always = _always_audited(samples, details, params)
        audited = audited_attributes(samples, main, findings, params.report.attributes, always)
        validation = split("validation", selecting if tested else audited)
        test = split("test", audited)
        if not test.methods and not validation.methods:
            raise FairReFuseError(
                f"{paths.PREDICTIONS} has no labelled test or validation people to report on."
            )
        return cls(
            root=root,
            samples=samples,
            splits=splits,
            present={name: it.present for name, it in zip(params.modalities, pooled, strict=True)},
            sequences=[
                name for name, it in zip(params.modalities, pooled, strict=True) if it.frames.max() > 1
            ],
            findings=findings,
            details=details | dict.fromkeys(params.own_predictions, OWN_METHOD),
            model=_read_if_there(root / paths.MODEL / "model.json"),
            importance=_read_if_there(root / paths.EVALUATION / "importance.json"),
            validation=validation,
            reported=test if test.methods else validation,
        )


def _always_audited(samples: pd.DataFrame, details: dict[str, Any], params: Params) -> list[str]:
    """The attributes that a method was corrected for, and the one that made the folds."""
    corrections = [method.get("correction") or {} for method in details.values()]
    sites = [name for name in samples if params.fold_by and name.casefold() == params.fold_by.casefold()]
    return [*(name for found in corrections for name in found.get("further_attributes", ())), *sites]


def _evaluated(predictions: pd.DataFrame) -> pd.DataFrame:
    return predictions[(predictions["split"] != "train") & predictions["label"].notna()]


def _read_if_there(path: Path) -> dict[str, Any] | None:
    return _read_stamped(path) if path.is_file() else None


def _read_stamped(path: Path) -> dict[str, Any]:
    return check_format(read_json(path), path)
