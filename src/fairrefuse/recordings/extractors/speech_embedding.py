"""One hidden layer of a pretrained speech model: Whisper's encoder, wav2vec 2.0, HuBERT or WavLM."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.reading.feature_names import numbered
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.extractors import _models
from fairrefuse.recordings.media import Media

READS = "audio"
LIBRARIES, EXTRA = _models.LIBRARIES, _models.EXTRA
EXAMPLE_MODEL = "openai/whisper-small"
CONTEXT_SECONDS = 20.0
_SHORTEST_SECONDS = 0.1


def extract(media: Media, settings: ExtractSettings) -> Recording:
    model, prepare = _models.load(str(settings.model), settings.revision, "AutoModel", "AutoFeatureExtractor")
    layers = model.config.num_hidden_layers
    # The middle layers say most about the voice, and the last ones about the words.
    layer = layers // 2 if settings.layer is None else settings.layer
    if layer > layers:
        raise FairReFuseError(f"`layer` is {layer}, but {settings.model} has {layers} layers. Lower it.")
    hidden_states = _whisper_states if model.config.model_type == "whisper" else _states

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start, samples in media.levelled_audio(CONTEXT_SECONDS):
            if (seconds := len(samples) / media.sample_rate) >= _SHORTEST_SECONDS:
                inputs = prepare(
                    samples, sampling_rate=media.sample_rate, padding="longest", return_tensors="pt"
                )
                with _models.inference():
                    states = hidden_states(model, inputs, layer)[0].numpy()
                yield start + (np.arange(len(states)) + 0.5) * seconds / len(states), states

    return average_frames(numbered("speech_", model.config.hidden_size), blocks(), settings.rate)


def _states(model: Any, inputs: Any, layer: int) -> Any:
    return model(**inputs, output_hidden_states=True).hidden_states[layer]


def _whisper_states(model: Any, inputs: Any, layer: int) -> Any:
    """Whisper's own forward pass insists on 30 seconds, which for a short clip is nearly all padding."""
    from torch.nn.functional import gelu

    encoder = model.encoder
    states = gelu(encoder.conv2(gelu(encoder.conv1(inputs["input_features"])))).transpose(1, 2)
    states = states + encoder.embed_positions.weight[: states.shape[1]]
    for block in encoder.layers[:layer]:
        states = block(states, None)
        states = states[0] if isinstance(states, tuple) else states
    return states
