"""Each sample's consistency in one modality (Eq. 7), against a bank of training samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.neighbours import NONE, consistency, nearest, nearly_nearest
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.config import ConsistencySettings
from fairrefuse.networks.embedded import Embedded

RECALL_QUERIES = 500


@dataclass(frozen=True)
class NeighbourBank:
    """The training samples' places and predictions, without their ids."""

    points: np.ndarray
    predictions: np.ndarray
    soft: bool
    scaler: Scaler | None  # None where the space is the embedding
    approximate: bool = False

    def score(
        self,
        embedded: Embedded,
        pooled: Pooled,
        k: int,
        people: np.ndarray | None = None,
        bank_people: np.ndarray | None = None,
    ) -> np.ndarray:
        """NaN for a sample that lacks the modality. With person codes, nobody is their own neighbour."""
        present = embedded.present
        neighbours = (nearly_nearest if self.approximate else nearest)(
            points_of(embedded, pooled, self.scaler)[present],
            self.points,
            k,
            query_people=None if people is None else people[present],
            bank_people=bank_people,
        )
        scores = np.full(len(present), np.nan)
        scores[present] = consistency(
            _predictions(embedded, self.soft)[present], self.predictions, neighbours
        )
        return scores

    def arrays(self) -> Arrays:
        scaler = nest("scaler", self.scaler.arrays()) if self.scaler else {}
        flags = {"soft": np.array(self.soft), "approximate": np.array(self.approximate)}
        return {"points": self.points, "predictions": self.predictions, **flags, **scaler}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        scaler = unnest("scaler", arrays)
        return cls(
            arrays["points"],
            arrays["predictions"],
            bool(arrays["soft"]),
            Scaler(**scaler) if scaler else None,
            bool(arrays["approximate"]),
        )


def scores_key(swept_k: int | None) -> str:
    return "scores" if swept_k is None else f"scores_k{swept_k}"


def score_cohort(
    embedded: Embedded, pooled: Pooled, fold: Fold, settings: ConsistencySettings
) -> tuple[NeighbourBank, Arrays]:
    """Build the bank from the fold's training samples, and score every sample against it."""
    rows = np.flatnonzero((fold.split == "train") & embedded.present)
    scaler = Scaler.fit(pooled.means[rows]) if settings.space == "inputs" else None
    points, predictions = points_of(embedded, pooled, scaler), _predictions(embedded, settings.soft)
    bank = NeighbourBank(
        points[rows], predictions[rows], settings.soft, scaler, settings.search == "approximate"
    )
    scores = {
        scores_key(k): bank.score(embedded, pooled, k or settings.k, fold.people, fold.people[rows])
        for k in [None, *settings.sweep]
    }
    if bank.approximate:
        scores["recall"] = np.array(_recall(bank.points, fold.people[rows], settings.k))
    return bank, scores


def _recall(points: np.ndarray, people: np.ndarray, k: int) -> float:
    """The share of the exact neighbours that the approximate search finds, for evenly spaced samples."""
    some = slice(None, None, -(-len(points) // RECALL_QUERIES))
    exact, found = (
        search(points[some], points, k, query_people=people[some], bank_people=people)
        for search in (nearest, nearly_nearest)
    )
    return float((exact[:, :, None] == found[:, None]).any(axis=2)[exact != NONE].mean())


def points_of(embedded: Embedded, pooled: Pooled, scaler: Scaler | None) -> np.ndarray:
    return scaler.transform(pooled.means) if scaler else embedded.embeddings


def _predictions(embedded: Embedded, soft: bool) -> np.ndarray:
    return embedded.probabilities if soft else (embedded.logits >= 0).astype(np.float64)
