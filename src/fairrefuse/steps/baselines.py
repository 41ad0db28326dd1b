"""The baselines that a reviewer asks for, alone and together with the model, on the study's own folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.storage import read_json
from fairrefuse.cohort.attributes import default_attributes
from fairrefuse.cohort.fold import Fold, Run
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import Params
from fairrefuse.fusion import already_known
from fairrefuse.fusion.already_known import Known
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import Predicted, fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.fusion.together import score_together

TOGETHER_COLUMNS = ["method", "baseline", "seed", "fold", "sample_id", "score"]


@dataclass(frozen=True)
class Baselines:
    """Each is the `logistic` baseline on other inputs, so it has the same people and the same tuning."""

    inputs: dict[str, Known]
    by_fold: dict[tuple[str, tuple[int, int]], Predicted]  # by `Run.split`, as no seed changes them

    def predictions(self, samples: pd.DataFrame, runs: Sequence[tuple[Run, Fold]]) -> list[pd.DataFrame]:
        """Their rows of predictions.parquet."""
        people = samples[["sample_id", "person_id", "label", "group"]]
        return [
            people.assign(
                method=name,
                seed=run.seed,
                fold=run.fold,
                split=fold.split,
                score=self.by_fold[name, run.split].scores,
                prediction=self.by_fold[name, run.split].predictions,
            )[fold.split != ""]
            for name in self.inputs
            for run, fold in runs
        ]

    def descriptions(self) -> dict[str, dict[str, Any]]:
        """Their entries of methods.json."""
        return {
            name: {"variant": None, "rule": name, "inputs": known.described}
            for name, known in self.inputs.items()
        }

    def together(
        self, scores: Mapping[tuple[str, Run], np.ndarray], folds: Mapping[Run, Fold], *, cross_fitted: bool
    ) -> list[pd.DataFrame]:
        """The test samples' scores from each baseline together with each model, where the baseline applies.

        `scores` are the models', by method and run. Those of training samples are held out only if
        the encoders were `cross_fitted`.
        """
        tables, held_out = [], ("train", "validation") if cross_fitted else ("validation",)
        for (name, known), (method, run) in product(self.inputs.items(), scores):
            fold = folds[run]
            rows, tested = (part[known.applies[part]] for part in (fold.rows(*held_out), fold.rows("test")))
            joint = self.by_fold[name, run.split].scores
            if len(set(fold.labels[rows])) > 1:
                joint = score_together(joint, scores[method, run], rows, fold.targets(rows, balanced=True))
            table = pd.DataFrame(
                {"sample_id": [fold.sample_ids[row] for row in tested], "score": joint[tested]}
            )
            tables.append(table.assign(method=method, baseline=name, seed=run.seed, fold=run.fold))
        return tables


def fit_baselines(
    params: Params,
    samples: pd.DataFrame,
    pooled: Mapping[str, Pooled],
    runs: Sequence[tuple[Run, Fold]],
    root: Path,
) -> Baselines:
    """Fit those that `baselines` lists and the data allow."""
    builders = {
        "demographics": lambda: already_known.demographics(samples, _audited(params, samples, root)),
        "last_score": lambda: already_known.last_score(samples),
        "conditions": lambda: already_known.conditions(samples, pooled),
    }
    inputs: dict[str, Known] = {
        name: known for name, build in builders.items() if name in params.baselines and (known := build())
    }
    folds, by_fold = {run.split: fold for run, fold in runs}, {}
    for name, known in inputs.items():
        evidence = Evidence.of({}, {}, {name: known.as_modality()})
        for split, fold in folds.items():
            by_fold[name, split] = next(fit_and_predict(Rule("logistic"), evidence, fold, [params.fusion]))
    return Baselines(inputs, by_fold)


def _audited(params: Params, samples: pd.DataFrame, root: Path) -> list[str]:
    """Those audited by default, so that a change of `report.attributes` fits nothing again."""
    findings = read_json(root / paths.FINDINGS) if (root / paths.FINDINGS).is_file() else {}
    return [params.data.attribute, *default_attributes(samples, findings.get("attributes"))]
