"""A run's own model on its held-out samples, with one input taken from other samples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording, observed_frames
from fairrefuse.model.importance.inputs import Input
from fairrefuse.model.scoring import ModalityOutputs, apply_modality, fuse
from fairrefuse.model.stored import Model
from fairrefuse.networks.embedded import Embedded


@dataclass(frozen=True)
class HeldOut:
    """Samples that `model` never saw."""

    model: Model
    recordings: Mapping[str, Sequence[Recording | None]]  # only where the encoder reads frames
    pooled: Mapping[str, Pooled]
    donors: Mapping[str, np.ndarray]  # [repeat, sample]: whose input each sample gets

    @cached_property
    def _outputs(self) -> dict[str, ModalityOutputs]:
        return {
            name: self._apply(name, self.recordings.get(name, ()), pooled)
            for name, pooled in self.pooled.items()
        }

    @cached_property
    def scores(self) -> np.ndarray:
        return fuse(self.model, self._outputs)[0]

    def shuffled_scores(self, shuffled: Input) -> np.ndarray:
        """[repeat, sample]. The other modalities' networks do not run again."""
        name, columns = shuffled.modality, list(shuffled.columns)
        donors, pooled = self.donors[name].ravel(), self.pooled[name]
        rows = np.arange(len(donors)) % len(pooled.means)
        outputs = {other: _take(own, rows) for other, own in self._outputs.items()}
        if len(columns) == len(pooled.features):
            outputs[name] = _take(self._outputs[name], donors)
        else:
            found, pairs = self.recordings.get(name, ()), zip(rows.tolist(), donors, strict=True)
            mixed = (mix(found[row], found[donor], columns) for row, donor in pairs)
            outputs[name] = self._apply(
                name, mixed, _mix_pooled(pooled.take(rows), pooled.take(donors), columns)
            )
        return fuse(self.model, outputs)[0].reshape(self.donors[name].shape)

    def _apply(self, name: str, recordings: Iterable[Recording | None], pooled: Pooled) -> ModalityOutputs:
        names = list(map(str, range(len(pooled.means))))
        # Lazily, so that only one mixed recording is in memory at a time.
        present = ((row, recording) for row, recording in zip(names, recordings, strict=True) if recording)
        return apply_modality(self.model, name, names, present, pooled)


def draw_donors(present: np.ndarray, repeats: int, random: np.random.Generator) -> np.ndarray:
    """Permutations among the samples that have the modality. The others go on lacking it."""
    donors = np.tile(np.arange(len(present)), (repeats, 1))
    donors[:, present] = random.permuted(donors[:, present], axis=1)
    return donors


def mix(own: Recording | None, donor: Recording | None, columns: list[int]) -> Recording | None:
    """`own` with the donor's whole series in those columns, cut or repeated to fill its observed frames."""
    if own is None or donor is None:
        return own
    values, frames = own.values.copy(), np.flatnonzero(observed_frames(own.values))
    given = np.resize(np.flatnonzero(observed_frames(donor.values)), len(frames))
    values[frames[:, None], columns] = donor.values[given[:, None], columns]
    return Recording(own.features, values, own.times)


def _mix_pooled(own: Pooled, donor: Pooled, columns: list[int]) -> Pooled:
    """Every summary describes one feature, so none needs computing again."""

    def mixed(kept: np.ndarray, given: np.ndarray) -> np.ndarray:
        return np.where(np.isin(np.arange(kept.shape[1]) % len(own.features), columns), given, kept)

    return replace(own, means=mixed(own.means, donor.means), summaries=mixed(own.summaries, donor.summaries))


def _take(outputs: ModalityOutputs, rows: np.ndarray) -> ModalityOutputs:
    embedded = Embedded(**{name: column[rows] for name, column in vars(outputs.embedded).items()})
    consistency = None if outputs.consistency is None else outputs.consistency[rows]
    return ModalityOutputs(embedded, outputs.pooled.take(rows), consistency)
