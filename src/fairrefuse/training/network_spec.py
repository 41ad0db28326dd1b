"""What a checkpoint must record for its network and its inputs to be rebuilt."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording, observed_frames
from fairrefuse.core.scaling import Scaler
from fairrefuse.core.storage import Arrays, nest, unnest
from fairrefuse.params.training import EncoderSettings, NetworkPlugins

# Starts a pass over one modality's recordings, from a file or from memory.
Stream = Callable[[], Iterable[tuple[str, Recording]]]

SCALER_FRAMES = 20_000


def windows(recording: Recording, settings: EncoderSettings) -> Iterator[tuple[int, np.ndarray]]:
    """The numbered stretches of a recording that an encoder sees, without those that are wholly masked."""
    values, length = recording.values, settings.max_frames
    count = -(-len(values) // length) if settings.long_sequences == "windows" else 1
    for number in range(count):
        window = values[number * length : (number + 1) * length]
        if observed_frames(window).any():
            yield number, window


@dataclass(frozen=True)
class Input:
    """One modality as a network takes it."""

    features: tuple[str, ...]
    sequence: bool
    scaler: Scaler

    @classmethod
    def fit(cls, modality: str, stream: Stream, training_ids: set[str], settings: EncoderSettings) -> Self:
        """The scaler sees evenly spaced frames, as many from each training sample."""
        per_sample = -(-SCALER_FRAMES // len(training_ids))
        chosen = []
        for sample_id, recording in stream():
            if sample_id in training_ids and (seen := [window for _, window in windows(recording, settings)]):
                frames = np.concatenate(seen)
                frames = frames[observed_frames(frames)]
                chosen.append(frames[:: -(-len(frames) // per_sample)].copy())
        if not chosen:
            raise FairReFuseError(f"No training sample has `{modality}`. Remove it from `modalities`.")
        return cls(recording.features, recording.times is not None, Scaler.fit(np.concatenate(chosen)))

    @property
    def width(self) -> int:
        return len(self.features) + (0 if self.sequence else len(self.scaler.gappy))


@dataclass(frozen=True)
class NetworkSpec:
    variant: str
    inputs: Mapping[str, Input]
    encoder: EncoderSettings
    groups: int
    plugins: NetworkPlugins = field(default_factory=NetworkPlugins)

    def encoder_name(self, modality: str) -> str:
        return self.encoder.sequences if self.inputs[modality].sequence else self.encoder.rows

    def details(self) -> dict[str, Any]:
        inputs = {
            name: {"features": it.features, "sequence": it.sequence} for name, it in self.inputs.items()
        }
        settings = {"encoder": self.encoder.model_dump(), "plugins": self.plugins.model_dump(mode="json")}
        return {"variant": self.variant, "inputs": inputs, "groups": self.groups, **settings}

    def arrays(self) -> Arrays:
        scalers = (nest(f"scaler/{name}", it.scaler.arrays()) for name, it in self.inputs.items())
        return {name: array for scaler in scalers for name, array in scaler.items()}

    @classmethod
    def restore(cls, arrays: Arrays, details: Mapping[str, Any]) -> Self:
        inputs = {
            name: Input(tuple(it["features"]), it["sequence"], Scaler(**unnest(f"scaler/{name}", arrays)))
            for name, it in details["inputs"].items()
        }
        encoder, plugins = EncoderSettings(**details["encoder"]), NetworkPlugins(**details.get("plugins", {}))
        return cls(details["variant"], inputs, encoder, details["groups"], plugins)
