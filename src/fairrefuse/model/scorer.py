"""Scoring a cohort batch by batch, and judging whether it is input that the model can take."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Recording, Sample
from fairrefuse.fusion.consistency import points_of
from fairrefuse.model.frame_rate import Pace
from fairrefuse.model.scoring import apply_modalities, score_table
from fairrefuse.model.stored import Model
from fairrefuse.model.units import in_other_units
from fairrefuse.networks.training.coverage import describe_cut

CELLS_AT_ONCE = 20_000_000
# Fewer recordings than this share may be people who answered seldom. They are flagged as unusual.
MANY_AT_ANOTHER_RATE = 0.1


class Scorer:
    """Takes recordings as they are read, and keeps each sample's scores and mean features, but no frames.

    Args:
        model: What to score with.
        where: The input's name, for errors.
    """

    def __init__(self, model: Model, where: str) -> None:
        self._model, self._where = model, where
        self._pending: dict[str, dict[str, Recording]] = defaultdict(dict)
        self._pending_cells = 0
        self._frames: dict[str, list[int]] = defaultdict(list)
        self._tables: list[pd.DataFrame] = []
        self._means: dict[str, list[np.ndarray]] = defaultdict(list)
        self._points: dict[str, list[np.ndarray]] = defaultdict(list)
        self._paces: dict[str, dict[str, Pace]] = defaultdict(dict)

    def add(self, modality: str, sample_id: str, recording: Recording) -> None:
        """Take one recording. Those of a sample must come together."""
        if self._pending_cells >= CELLS_AT_ONCE and sample_id not in self._pending:
            self.finish()
        self._pending[sample_id][modality] = recording
        self._pending_cells += recording.values.size

    def add_all(self, samples: Iterable[Sample]) -> None:
        """Take whole samples, and finish."""
        for sample_id, recordings in samples:
            for modality, recording in recordings.items():
                self.add(modality, sample_id, recording)
        self.finish()

    def finish(self) -> None:
        """Score what has been added. Call it before reading any result."""
        samples = list(self._pending.items())
        if not samples:
            return
        self._pending.clear()
        self._pending_cells = 0
        try:
            outputs = apply_modalities(self._model, samples)
        except FairReFuseError as error:
            raise FairReFuseError(f"{self._where}: {error}") from None
        self._tables.append(score_table(self._model, [sample_id for sample_id, _ in samples], outputs))
        for name, output in outputs.items():
            self._means[name].append(output.pooled.means)
            self._frames[name] += output.pooled.frames[output.pooled.present].tolist()
            self._paces[name] |= output.paces
            if bank := self._model.modalities[name].bank:
                points = points_of(output.embedded, output.pooled, bank.scaler)
                self._points[name].append(np.where(output.embedded.present[:, None], points, np.nan))

    def __len__(self) -> int:
        return sum(map(len, self._tables))

    def scores(self) -> pd.DataFrame:
        """The table that `predict` writes."""
        return pd.concat(self._tables, ignore_index=True)

    def means(self) -> dict[str, np.ndarray]:
        """By modality: [sample, the model's feature]."""
        return {name: np.concatenate(batches) for name, batches in self._means.items()}

    def points(self) -> dict[str, np.ndarray]:
        """By modality that has a neighbour bank: the samples in its space, or NaN."""
        return {name: np.concatenate(batches) for name, batches in self._points.items()}

    def findings(self, people: int) -> list[Finding]:
        """What was resampled or cut, and stops for other frame rates and units. They change no score."""
        return [*self._frame_rates(), *self._units(people), *self._cuts()]

    def absent_modalities(self, of_reading: Sequence[Finding]) -> Iterator[Finding]:
        """A cohort may lack a modality, but not while its findings name an unread file that may hold it."""
        unread = [
            " ".join(filter(None, [finding.message, finding.detail]))
            for finding in of_reading
            if finding.kind == "unused_files"
        ]
        for name in (name for name, paces in self._paces.items() if not paces):
            message = f"Nobody in this cohort has `{name}`, so the scores rest on the other modalities."
            if unread:
                detail = f"If one of these holds it, rename it to {name}: {' '.join(dict.fromkeys(unread))}"
                yield Finding("absent_modality", message, consequence="stops", detail=detail)
            else:
                yield Finding("absent_modality", message)

    def _cuts(self) -> Iterator[Finding]:
        for name, modality in self._model.modalities.items():
            if message := describe_cut(
                name, np.array(self._frames[name]), modality.checkpoints[0].spec.encoder
            ):
                yield Finding("cut", message)

    def _frame_rates(self) -> Iterator[Finding]:
        for name, paces in self._paces.items():
            resampled, unfit = (
                tuple(sample_id for sample_id, pace in paces.items() if pace == wanted)
                for wanted in ("resampled", "unfit")
            )
            if not (resampled or unfit):
                continue
            rate = f"one frame every {self._model.modalities[name].novelty.steps[1]:.4g} s"
            if resampled:
                message = f"Thinned to {rate}, as in training: {count(len(resampled), name + ' recording')}."
                yield Finding("resampled", message, samples=resampled)
            if len(unfit) >= MANY_AT_ANOTHER_RATE * len(paces):
                message = (
                    f"The model takes {name} at {rate}. In {count(len(unfit), 'sample')}, the frames are "
                    "further apart, or the times are not in seconds. Export them at that rate or faster."
                )
                yield Finding("frame_rate", message, samples=unfit, consequence="stops")

    def _units(self, people: int) -> Iterator[Finding]:
        description = self._model.description
        for name, means in self.means().items():
            if name in description.settings.get("extract", {}):  # our own extractor sets the units
                continue
            modality = self._model.modalities[name]
            thinned = "resampled" in self._paces[name].values()
            changed = in_other_units(
                modality.input.features,
                means,
                modality.novelty.scaler,
                people,
                description.people["train"],
                thinned=thinned,
            )
            if changed:
                medians = [
                    f"{feature} (median {now:.3g}, against {before:.3g})"
                    for feature, (before, now) in changed.items()
                ]
                message = (
                    f"These {name} features seem to be in other units than in training: "
                    f"{abridge(medians, 6)}. Convert them."
                    + " If they are counts, sum them over frames as long as in training."
                    * thinned
                )
                yield Finding("units", message, consequence="stops")
