"""What a checkpoint must record for its network and its inputs to be rebuilt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.recording import Recording, observed_frames
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.config import EncoderSettings, PluginSettings
from fairrefuse.networks.training.coverage import Rows, Stream, windows

SCALER_FRAMES = 20_000


@dataclass(frozen=True)
class Input:
    """One modality as a network takes it."""

    features: tuple[str, ...]
    sequence: bool
    scaler: Scaler
    summarised: bool = False  # a sequence that comes as one row of means and summaries

    @classmethod
    def fit(
        cls, modality: str, stream: Stream, person_of: Mapping[str, int], settings: EncoderSettings
    ) -> Self:
        """The scaler is fitted on the training samples, which `person_of` lists."""
        found = stream()
        if isinstance(found, Rows):
            features, sequence = found.pooled.features, found.pooled.sequence
            people, values = found.of(person_of)
        else:
            features, people, values = _spaced_frames(found, person_of, settings)
            sequence = True
        if not len(people):
            raise FairReFuseError(f"No training sample has `{modality}`. Remove it from `modalities`.")
        return cls(features, sequence, Scaler.fit(values, people), sequence and settings.summarises)

    @property
    def framewise(self) -> bool:
        return self.sequence and not self.summarised

    @property
    def width(self) -> int:
        return len(self.scaler.gain) + (0 if self.sequence else len(self.scaler.gappy))


def _spaced_frames(
    recordings: Iterable[tuple[str, Recording]], person_of: Mapping[str, int], settings: EncoderSettings
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The features' names, then the person and values of evenly spaced frames, as many from each sample."""
    per_sample = -(-SCALER_FRAMES // len(person_of))
    chosen, people = [], []
    for sample_id, recording in recordings:
        if sample_id in person_of and (seen := [window for _, window in windows(recording, settings)]):
            frames = np.concatenate(seen)
            frames = frames[observed_frames(frames)]
            chosen.append(frames[:: -(-len(frames) // per_sample)].copy())
            people.append(np.full(len(chosen[-1]), person_of[sample_id]))
    if not chosen:
        return (), np.empty(0), np.empty(0)
    return recording.features, np.concatenate(people), np.concatenate(chosen)


@dataclass(frozen=True)
class NetworkSpec:
    """A network without its weights. `groups` is the number of groups that its head knows."""

    variant: str
    inputs: Mapping[str, Input]
    encoder: EncoderSettings
    groups: int
    plugins: PluginSettings = field(default_factory=PluginSettings)

    def encoder_name(self, modality: str) -> str:
        return self.encoder.sequences if self.inputs[modality].sequence else self.encoder.rows

    def details(self) -> dict[str, Any]:
        inputs = {
            name: {"features": given.features, "sequence": given.sequence}
            for name, given in self.inputs.items()
        }
        settings = {
            "encoder": self.encoder.model_dump(),
            "plugins": self.plugins.model_dump(mode="json", include={"encoders", "variants"}),
        }
        return {"variant": self.variant, "inputs": inputs, "groups": self.groups, **settings}

    def arrays(self) -> Arrays:
        scalers = (nest(f"scaler/{name}", given.scaler.arrays()) for name, given in self.inputs.items())
        return {name: array for scaler in scalers for name, array in scaler.items()}

    @classmethod
    def restore(cls, arrays: Arrays, details: Mapping[str, Any]) -> Self:
        encoder, plugins = EncoderSettings(**details["encoder"]), PluginSettings(**details.get("plugins", {}))
        inputs = {
            name: Input(
                tuple(stored["features"]),
                stored["sequence"],
                Scaler(**unnest(f"scaler/{name}", arrays)),
                summarised=stored["sequence"] and encoder.summarises,
            )
            for name, stored in details["inputs"].items()
        }
        return cls(details["variant"], inputs, encoder, details["groups"], plugins)
