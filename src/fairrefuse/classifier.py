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
from fairrefuse.data.cohort import Cohort
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.fusion.methods import choose_method, parts_of
from fairrefuse.model.scoring import score_samples
from fairrefuse.model.stored import Model
from fairrefuse.params.base import parse_params
from fairrefuse.params.export import MODEL_SETTINGS
from fairrefuse.params.ingest import IngestParams
from fairrefuse.params.study import StudyParams
from fairrefuse.pipeline.audit import audit
from fairrefuse.pipeline.fit import fit_model


class FairReFuseClassifier(ClassifierMixin, BaseEstimator):
    """One method, fitted by the pipeline's own stages, with scikit-learn's interface.

    In every call, `X` maps each modality to a [sample, feature] table, or to a list with a
    [frame, feature] table per sample. One table alone is one modality. NaN is a missing cell,
    and None a missing recording.

    Args:
        method: Any method that fuses all modalities without the group.
        settings: Keys of params.yaml, such as `{"epochs": 50, "encoder": {"width": 64}}`.
        seed: Sets the split and the training.

    Example:
        `FairReFuseClassifier().fit({"voice": clips}, y, sensitive_features=gender).predict({"voice": new})`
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
        """Train the encoders and fit the fusion rule. No test set is kept.

        Args:
            X: The features.
            y: 0 or 1 for each sample.
            sensitive_features: Each sample's group, or None where it is unknown.
            person_ids: Each sample's person, so that no person is on both sides of an inner split.

        Returns:
            This classifier.
        """
        params = self._params(list(by_modality(X)), str(getattr(sensitive_features, "name", None) or "group"))
        shared_index(X, y, sensitive_features, person_ids)
        samples = dict(as_samples(X, params))
        subjects = as_subjects(len(samples), y, sensitive_features, person_ids)
        check_groups(subjects)
        self.model_ = fit_model(Cohort(subjects, samples.__getitem__), params)
        return self

    def _params(self, modalities: list[str], attribute: str) -> StudyParams:
        if unknown := sorted(set(self.settings or {}) - set(MODEL_SETTINGS)):
            raise FairReFuseError(f"`settings` has {unknown}, but takes only {', '.join(MODEL_SETTINGS)}.")
        variant, rule = parts_of(self.method)
        chosen: dict[str, Any] = {"methods": {variant: [rule]}, "baselines": [], "modalities": modalities}
        chosen |= {"seeds": [self.seed], "split_seed": self.seed, "data": {"attribute": attribute}}
        params = parse_params(StudyParams, {**(self.settings or {}), **chosen}, origin="settings")
        params.plugin_parameters("settings")
        choose_method(params, self.method)
        plus = params.fusion.plus.model_copy(update={"frontier": []})
        return params.model_copy(update={"fusion": params.fusion.model_copy(update={"plus": plus})})

    def predict_table(self, X: Features) -> pd.DataFrame:
        """The columns of `fairrefuse predict`, with the index of `X` in place of `sample_id`."""
        check_is_fitted(self, "model_")
        known = {name: modality.input.features for name, modality in self.model_.modalities.items()}
        params = parse_params(IngestParams, self.model_.settings, origin="The model")
        index = shared_index(X)
        table = score_samples(self.model_, as_samples(X, params, known)).drop(columns="sample_id")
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
        """Open what `save` or the pipeline wrote, with the settings that it was made with."""
        model = Model.load(Path(folder))
        classifier = cls(model.description.method, settings=model.settings, seed=model.description.seed)
        classifier.model_ = model
        return classifier
