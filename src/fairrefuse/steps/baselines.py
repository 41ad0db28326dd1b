"""The baselines that a reviewer asks for, alone and together with the model, on the study's own folds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.storage import read_json
from fairrefuse.cohort.attributes import default_attributes
from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings, Params
from fairrefuse.fusion import already_known
from fairrefuse.fusion.already_known import Known
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import Predicted, fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.fusion.together import score_together


def baseline_inputs(
    params: Params, samples: pd.DataFrame, pooled: Mapping[str, Pooled], root: Path
) -> dict[str, Known]:
    """The inputs of those that `baselines` lists and the data allow."""
    builders = {
        "demographics": lambda: already_known.demographics(samples, _audited(params, samples, root)),
        "last_score": lambda: already_known.last_score(samples),
        "conditions": lambda: already_known.conditions(samples, pooled),
    }
    return {
        name: known for name, build in builders.items() if name in params.baselines and (known := build())
    }


def fit_baseline(known: Known, fold: Fold, settings: FusionSettings) -> Predicted:
    """It is the `logistic` baseline on other inputs, so it has the same people and the same tuning."""
    evidence = Evidence.of({}, {}, {"known": known.as_modality()})
    return next(fit_and_predict(Rule("logistic"), evidence, fold, [settings]))


def scores_together(
    known: Known, baseline: np.ndarray, model: np.ndarray, fold: Fold, *, cross_fitted: bool
) -> pd.DataFrame:
    """The test samples' scores from a baseline together with a model, where the baseline applies.

    The model's scores of training samples are held out only if the encoders were `cross_fitted`.
    """
    held_out = fold.rows("train", "validation") if cross_fitted else fold.rows("validation")
    rows, tested = (part[known.applies[part]] for part in (held_out, fold.rows("test")))
    joint = baseline
    if len(set(fold.labels[rows])) > 1:
        joint = score_together(joint, model, rows, fold.targets(rows, balanced=True))
    return pd.DataFrame({"sample_id": [fold.sample_ids[row] for row in tested], "score": joint[tested]})


def _audited(params: Params, samples: pd.DataFrame, root: Path) -> list[str]:
    """Those audited by default, so that a change of `report.attributes` fits nothing again."""
    findings = read_json(root / paths.FINDINGS) if (root / paths.FINDINGS).is_file() else {}
    return [params.data.attribute, *default_attributes(samples, findings.get("attributes"))]
