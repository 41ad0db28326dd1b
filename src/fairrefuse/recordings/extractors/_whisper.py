"""Speech to text with Whisper, for an extractor that reads text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import ndimage, signal

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.decoding import SAMPLE_RATE
from fairrefuse.recordings.extractors import _models
from fairrefuse.recordings.extractors.voice import voiced_seconds
from fairrefuse.recordings.levels import HOP, decibels, hop_levels
from fairrefuse.recordings.media import LEVELLED_DB, Media
from fairrefuse.recordings.turns import Turn

LIBRARIES, EXTRA = _models.LIBRARIES, _models.EXTRA
_WINDOW = 30 * SAMPLE_RATE
# A window ends at the quietest of these last pieces, so that no word is cut.
_PIECE_SECONDS, _LAST_PIECES = 0.2, 30
# Whisper invents words for silence, so a window needs some hops near the level of speech.
_SPEECH_RANGE_DB, _LEAST_SPEECH_HOPS = 10.0, 5
# Levelling makes a room as loud as speech. Its level varies by about 1 dB, and that of speech by over 10.
_LEAST_VARIATION_DB, _SMOOTHED_HOPS = 3.0, 10
# Doors and traffic do vary. So a window needs a voice or, if whispered, Whisper's own belief in speech.
_LEAST_VOICED_SECONDS, _MOST_DOUBT = 0.1, 0.15
_SPEECH_BAND_HZ = (200, 2000)
_TOKENS_A_SECOND = 10


def transcribe(media: Media, settings: ExtractSettings) -> Iterator[Turn]:
    """A turn for each window of at most 30 seconds. Decoding is greedy, so it repeats exactly."""
    name = str(settings.transcriber)
    model, processor = _models.load(
        name, settings.transcriber_revision, "AutoModelForSpeechSeq2Seq", "AutoProcessor"
    )
    if not hasattr(model.generation_config, "no_timestamps_token_id"):
        raise FairReFuseError(f"{name} is not a Whisper model with its generation_config.json. Name one.")
    multilingual = getattr(model.generation_config, "is_multilingual", False)
    task = {"task": "transcribe", "language": settings.language} if multilingual else {}
    for window in _windows(media):
        samples = np.concatenate([piece for _, piece in window])
        if not _may_be_speech(samples):
            continue
        features = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")["input_features"]
        most = 16 + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE
        try:
            with _models.inference():
                heard = model.get_encoder()(features)
                if (
                    voiced_seconds(samples) < _LEAST_VOICED_SECONDS
                    and _no_speech_probability(model, heard) > _MOST_DOUBT
                ):
                    continue
                tokens = model.generate(
                    encoder_outputs=heard, do_sample=False, num_beams=1, max_new_tokens=most, **task
                )
        except ValueError as error:
            raise FairReFuseError(
                f"{name} cannot transcribe: {str(error)[:120]}. Check `language`."
            ) from None
        if text := processor.batch_decode(tokens, skip_special_tokens=True)[0].strip():
            yield Turn(text, window[0][0], window[-1][0] + len(window[-1][1]) / SAMPLE_RATE)


def _may_be_speech(samples: np.ndarray) -> bool:
    """Whether a window is loud enough, and not steady."""
    if np.count_nonzero(hop_levels(samples) > LEVELLED_DB - _SPEECH_RANGE_DB) < _LEAST_SPEECH_HOPS:
        return False
    band = signal.butter(2, _SPEECH_BAND_HZ, "bandpass", fs=SAMPLE_RATE, output="sos")
    power = 10 ** (hop_levels(signal.sosfilt(band, samples)) / 10)
    levels = decibels(ndimage.uniform_filter1d(power, _SMOOTHED_HOPS).clip(0))
    return levels.max() - np.quantile(levels, 0.1) >= _LEAST_VARIATION_DB


def _no_speech_probability(model: Any, heard: Any) -> float:
    """Of Whisper's token for a window without speech, which precedes `<|notimestamps|>` in its vocabulary."""
    import torch

    tokens = model.generation_config
    logits = model(
        encoder_outputs=heard, decoder_input_ids=torch.tensor([[tokens.decoder_start_token_id]])
    ).logits
    return float(logits[0, 0].softmax(-1)[tokens.no_timestamps_token_id - 1])


def _windows(media: Media) -> Iterator[list[tuple[float, np.ndarray]]]:
    """Short segments share a window, since Whisper pads each one to 30 seconds."""
    held: list[tuple[float, np.ndarray]] = []
    for start, samples in media.levelled_audio(_PIECE_SECONDS):
        if sum(len(piece) for _, piece in held) + len(samples) > _WINDOW:
            loudness = [piece.var() if len(piece) >= HOP else np.inf for _, piece in held[-_LAST_PIECES:]]
            cut = len(held) - len(loudness) + int(np.argmin(loudness)) + 1
            yield held[:cut]
            held = held[cut:]
        held.append((start, samples))
    if held:
        yield held
