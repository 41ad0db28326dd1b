"""fairrefuse from Python, in scikit-learn's manner."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.arrays import (
    Features,
    as_samples,
    as_subjects,
    by_modality,
    check_groups,
    shared_index,
)
from fairrefuse.data.splits import split_without_test
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.fusion.methods import parts_of
from fairrefuse.model.scoring import score_samples
from fairrefuse.model.stored import Model
from fairrefuse.params.base import parse_params
from fairrefuse.params.study import StudyParams
from fairrefuse.pipeline.audit import audit
from fairrefuse.pipeline.fit import fit_model

SETTINGS = ("lr", "batch_size", "epochs", "encoder", "train", "consistency", "fusion")


class FairReFuseClassifier(ClassifierMixin, BaseEstimator):
    """One method, fitted by the code of the pipeline's stages.

    `X` maps each modality to a table with a row per sample, or to a list with a [frame, feature]
    table per sample. NaN is a missing cell; None, or nothing but NaN, is a missing modality.
    `settings` holds keys of params.yaml, such as `{"epochs": 50, "encoder": {"width": 64}}`.
    """

    model_: Model
    classes_ = np.array([0, 1])

    def __init__(
        self, method: str = "fairrefuse_plus", *, settings: Mapping[str, Any] | None = None, seed: int = 0
    ) -> None:
        self.method = method
        self.settings = settings
        self.seed = seed

    def fit(
        self, X: Features, y: ArrayLike, *, sensitive_features: ArrayLike, person_ids: ArrayLike | None = None
    ) -> Self:
        """`y` is 0 or 1. A fifth of the people are held out, to pick the epochs and fit the fusion."""
        if strangers := sorted(set(self.settings or {}) - set(SETTINGS)):
            raise FairReFuseError(f"`settings` has {strangers}, but takes only {', '.join(SETTINGS)}.")
        shared_index(X, y, sensitive_features, person_ids)
        samples = as_samples(X)
        subjects = as_subjects(len(samples), y, sensitive_features, person_ids)
        check_groups(subjects)
        variant, rule = parts_of(self.method)
        chosen = {"methods": {variant: [rule]}, "seeds": [self.seed], "modalities": list(by_modality(X))}
        params = parse_params(StudyParams, {**(self.settings or {}), **chosen}, origin="settings")
        self.model_ = fit_model(samples, subjects, split_without_test(subjects, seed=self.seed), params)
        return self

    def predict_table(self, X: Features) -> pd.DataFrame:
        """The columns of `fairrefuse predict`, with the index of `X` in place of `sample_id`."""
        check_is_fitted(self, "model_")
        known = {name: branch.input.features for name, branch in self.model_.modalities.items()}
        index = shared_index(X)
        table = score_samples(self.model_, as_samples(X, known)).drop(columns="sample_id")
        return table if index is None else table.set_axis(index)

    def predict_proba(self, X: Features) -> np.ndarray:
        """[sample, 2]: the probabilities of 0 and of 1."""
        scores = self.predict_table(X)["score"].to_numpy()
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Features) -> np.ndarray:
        """0 or 1, by the model's own threshold, which need not be 0.5."""
        return self.predict_table(X)["prediction"].to_numpy()

    def audit(
        self,
        X: Features,
        y: ArrayLike,
        *,
        sensitive_features: ArrayLike,
        person_ids: ArrayLike | None = None,
        reference: object = None,
        html: str | Path | None = None,
    ) -> Metrics:
        """`fairrefuse.audit` on this model's predictions. Give it people that the model has not seen."""
        shared_index(X, y, sensitive_features, person_ids)
        scored = self.predict_table(X)[["score", "prediction"]].reset_index(drop=True)
        table = as_subjects(len(scored), y, sensitive_features, person_ids).join(scored)
        return audit(table, score="score", person="person_id", reference=reference, html=html)

    def save(self, folder: str | Path) -> None:
        """Write the format of `data/model`. It holds rows that derive from the training people."""
        check_is_fitted(self, "model_")
        self.model_.save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` or the pipeline wrote."""
        model = Model.load(Path(folder))
        classifier = cls(model.description.method, seed=model.description.seed)
        classifier.model_ = model
        return classifier
