"""fairrefuse from Python, in scikit-learn's manner."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Sample
from fairrefuse.cohort.samples import left_out
from fairrefuse.cohort.stream import read_samples
from fairrefuse.config import MODEL_SETTINGS, Params, ReadingSettings, parse_params
from fairrefuse.config.entries import plugin_parameters
from fairrefuse.fusion.methods import choose_method, parts_of
from fairrefuse.model.scorer import Scorer
from fairrefuse.model.stored import Model
from fairrefuse.reading.arrays import (
    Features,
    by_modality,
    holds_recordings,
    open_arrays,
    people_in,
    shared_index,
)
from fairrefuse.reading.targets import (
    NAME_THE_POSITIVE,
    as_subjects,
    binary_labels,
    check_groups,
    positive_class,
    with_severity,
    with_weights,
)
from fairrefuse.steps.audit import audit
from fairrefuse.steps.fit import fit_model
from fairrefuse.study.params_file import assign, leaves
from fairrefuse.study.sizing import settings_for


class _InputError(FairReFuseError, ValueError):
    """scikit-learn expects a ValueError, and our callers our own."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except FairReFuseError as error:
        raise _InputError(*error.args) from None


def _given_columns(cohort: Cohort, model: Model) -> dict[str, list[str]]:
    """The columns of each modality in which a check set some aside."""
    read = {name: cohort.plan["modalities"][name]["features"] for name in model.modalities}
    return {name: own for name, own in read.items() if tuple(own) != model.modalities[name].input.features}


def _samples_of(cohort: Cohort, modalities: list[str]) -> Iterator[Sample]:
    """Every row needs a value, as scikit-learn's interface has no way to leave one out."""
    losses: list[Finding] = []
    yield from read_samples(cohort, modalities, losses)
    if causes := [loss.detail for loss in losses if loss.detail]:
        raise FairReFuseError(causes[0])
    if losses:
        rows = abridge(left_out(losses))
        raise FairReFuseError(f"These rows have no value in any modality: {rows}. Leave them out.")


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

    def __init__(
        self, method: str = "fairrefuse_plus", *, settings: Mapping[str, Any] | None = None, seed: int = 0
    ) -> None:
        self.method = method
        self.settings = settings
        self.seed = seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.dict = True
        tags.classifier_tags.multi_class = False
        return tags

    @property
    def classes_(self) -> np.ndarray:
        """The two values of `y`, sorted as scikit-learn expects."""
        return np.sort(self.model_.description.classes)

    @_as_value_errors()
    def fit(
        self,
        X: Features,
        y: ArrayLike,
        *,
        sensitive_features: ArrayLike | None = None,
        person_ids: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        severity: ArrayLike | None = None,
    ) -> Self:
        """Train the encoders and fit the fusion rule. No test set is kept.

        Args:
            X: The features.
            y: 0 or 1 for each sample. Words such as depressed and healthy are understood.
            sensitive_features: Each sample's group, or None where it is unknown. Without
                groups, nothing is debiased.
            person_ids: Each sample's person, so that no person is on both sides of an inner split.
                By default a column of `X` such as `participant_id`, which is never a feature.
            sample_weight: Multiplies each sample's weight in every loss. Samples of weight 0 are left out.
            severity: The questionnaire score that each label was cut from, or NaN. `fairrefuse_plus` learns
                from it, and `predict_table` then estimates it.

        Returns:
            This classifier.
        """
        X = self._checked(X, reset=True)
        shared_index(X, y, sensitive_features, person_ids, sample_weight, severity)
        params = self._params(list(by_modality(X)), str(getattr(sensitive_features, "name", None) or "group"))
        classes, labels = binary_labels(y, params.reading.positive_label)
        cohort = open_arrays(X, params)
        count = sum(1 for _ in _samples_of(cohort, params.modalities))
        account = Account(findings=cohort.findings)
        person_ids = people_in(X) if person_ids is None else person_ids
        groups = np.full(count, None) if sensitive_features is None else sensitive_features
        subjects = as_subjects(count, labels, groups, person_ids, params.reading, account)
        subjects = with_weights(with_severity(subjects, severity), sample_weight)
        check_groups(subjects)
        cohort = replace(cohort, subjects=subjects)
        model = fit_model(cohort, self._sized(params, cohort))
        self.model_ = model.described(classes=classes.tolist(), given_columns=_given_columns(cohort, model))
        for message in self.model_.description.warnings:
            warnings.warn(message, stacklevel=3)
        return self

    def _sized(self, params: Params, cohort: Cohort) -> Params:
        """Ours gets what `init` would choose for this cohort, for the keys that `settings` leaves out."""
        if self.method != "fairrefuse_plus":
            return params
        given = set(dict(leaves(self.settings or {})))
        if ("train", "cross_fit") in given:  # the fusion's rows must exist
            given |= set() if params.train.cross_fit else {("fusion", "rows")}
        document = params.model_dump(mode="json")
        for key, value in settings_for(cohort, cohort.subjects, params, {}).items():
            if key[0] in MODEL_SETTINGS and key not in given:
                assign(document, key, value)
        return parse_params(Params, document, origin="settings")

    @property
    def n_features_in_(self) -> int:
        """The number of features, over all modalities."""
        return sum(map(len, self._columns().values()))

    def _columns(self) -> dict[str, tuple[str, ...]]:
        given = self.model_.description.given_columns
        return {
            name: tuple(given.get(name, modality.input.features))
            for name, modality in self.model_.modalities.items()
        }

    def _checked(self, X: Any, *, reset: bool) -> Features:
        """One table without column names, in any form that scikit-learn takes, becomes an array."""
        if isinstance(X, Mapping) and not issparse(X):
            return X
        if isinstance(X, pd.DataFrame) or holds_recordings(X):
            return X
        try:
            X = check_array(X, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=1 + reset)
        except ValueError as error:
            raise FairReFuseError(f"`X` should be a [sample, feature] table of numbers. {error}") from None
        if not reset and X.shape[1] != self.n_features_in_:
            raise FairReFuseError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X

    def _params(self, modalities: list[str], attribute: str) -> Params:
        if unknown := sorted(set(self.settings or {}) - set(MODEL_SETTINGS)):
            raise FairReFuseError(f"`settings` has {unknown}, but takes only {', '.join(MODEL_SETTINGS)}.")
        variant, rule = parts_of(self.method)
        chosen: dict[str, Any] = {"methods": {variant: [rule]}, "baselines": [], "modalities": modalities}
        chosen |= {
            "seeds": [self.seed],
            "split_seed": self.seed,
            "data": {"source": "table", "attribute": attribute},
        }
        params = parse_params(Params, {**(self.settings or {}), **chosen}, origin="settings")
        plugin_parameters(params, "settings")
        choose_method(params, self.method)
        plus = params.fusion.plus.model_copy(update={"frontier": []})
        return params.model_copy(update={"fusion": params.fusion.model_copy(update={"plus": plus})})

    def _reading(self, key: str) -> Any:
        """A key of `reading` as it is now, which `set_params` may have changed since the fit."""
        return (self.settings or {}).get("reading", {}).get(key)

    @_as_value_errors()
    def predict_table(self, X: Features) -> pd.DataFrame:
        """The columns of `fairrefuse predict`, with the index of `X` in place of `sample_id`."""
        check_is_fitted(self, "model_")
        settings = self.model_.settings
        params = parse_params(
            Params, settings | {"reading": settings["reading"] | {"where": {}}}, origin="The model"
        )
        X = self._checked(X, reset=False)
        index = shared_index(X)
        cohort = open_arrays(X, params, self.model_.plan, self._columns())
        scorer, people = Scorer(self.model_, "X"), people_in(X)
        scorer.add_all(_samples_of(cohort, list(self.model_.modalities)))
        findings = [*cohort.findings, *scorer.findings(len(scorer) if people is None else len(set(people)))]
        for finding in require_settled(findings, self._reading("accept") or ()):
            if finding.warning:
                warnings.warn(finding.message, stacklevel=3)
        table = scorer.scores().drop(columns="sample_id")
        return table if index is None else table.set_axis(index)

    def predict_proba(self, X: Features) -> np.ndarray:
        """[sample, 2]: the probabilities of `classes_`."""
        scores = self.predict_table(X)["score"].to_numpy()
        return np.column_stack([1 - scores, scores])[:, np.argsort(self.model_.description.classes)]

    def predict(self, X: Features) -> np.ndarray:
        """One of `classes_`, by the model's own threshold, which need not be 0.5."""
        predictions = self.predict_table(X)["prediction"].to_numpy()
        return np.array(self.model_.description.classes)[predictions]

    def audit(
        self,
        X: Features,
        y: ArrayLike,
        *,
        sensitive_features: ArrayLike,
        person_ids: ArrayLike | None = None,
        reference: object = None,
        html: str | Path | None = None,
    ) -> dict[str, Any]:
        """`fairrefuse.audit` on this model's predictions. Give it people that the model has not seen."""
        shared_index(X, y, sensitive_features, person_ids)
        scored = self.predict_table(X)[["score", "prediction"]].reset_index(drop=True)
        classes, named = self.model_.description.classes, self._reading("positive_label")
        positive = positive_class(classes, None if named is None else str(named))
        if positive is None:
            raise FairReFuseError(
                f"Which of {classes} means depressed decides every rate. {NAME_THE_POSITIVE}"
            )
        if positive == 0:  # fitted with the other class as positive
            classes, scored = classes[::-1], 1 - scored
        labels = pd.Index(classes, dtype=object).get_indexer(np.asarray(y, dtype=object))
        person_ids = people_in(self._checked(X, reset=False)) if person_ids is None else person_ids
        table = as_subjects(
            len(scored), labels, sensitive_features, person_ids, ReadingSettings(), Account()
        ).join(scored)
        return audit(table, score="score", person="person_id", reference=reference, html=html)

    def save(self, folder: str | Path) -> None:
        """Write the format of `data/model`. Its CARD.md says what it holds of the training people."""
        check_is_fitted(self, "model_")
        self.model_.save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` or the pipeline wrote, with the settings that it was made with."""
        model = Model.load(Path(folder))
        classifier = cls(model.description.method, settings=model.settings, seed=model.description.seed)
        classifier.model_ = model
        return classifier
