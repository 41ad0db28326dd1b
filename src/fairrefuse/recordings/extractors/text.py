"""An embedding of each sentence that the participant says, from a sentence-transformers model."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.reading.feature_names import numbered
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.decoding import MediaError
from fairrefuse.recordings.extractors import _models
from fairrefuse.recordings.extractors._sentence_encoder import load_encoder
from fairrefuse.recordings.media import Media
from fairrefuse.recordings.turns import Turn

READS = "text"
LIBRARIES, EXTRA = _models.LIBRARIES, _models.EXTRA
EXAMPLE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Speech without punctuation is split too, so that a model's limit on tokens cuts nothing off.
_SENTENCE = re.compile(r"\S.{0,250}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f]|$)|\S.{0,250}(?=\s)|\S.{0,250}")
_BATCH = 16


def extract(media: Media, settings: ExtractSettings) -> Recording:
    sentences = sorted(_sentences(media.turns, settings.rate), key=lambda sentence: sentence[0])
    if not sentences:
        raise MediaError("has no words of the participant.")
    media.measures["words"] = sum(len(text.split()) for _, text in sentences)
    encoder = load_encoder(str(settings.model), settings.revision, plain=settings.plain_pooling)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(sentences), _BATCH):
            times, texts = zip(*sentences[start : start + _BATCH], strict=True)
            yield np.array(times), encoder.embed(texts)

    return average_frames(numbered("text_", encoder.width), blocks(), settings.rate)


def _sentences(turns: Sequence[Turn], rate: float) -> Iterator[tuple[float, str]]:
    """Each with its time. Without times, each sentence is a frame of its own."""
    number = 0
    for turn in turns:
        text = " ".join(turn.text.split())
        for found in _SENTENCE.finditer(text):
            if not re.search(r"\w", found[0]):
                continue
            if turn.start is None or turn.end is None:
                yield number / rate, found[0]
            else:
                yield turn.start + max(turn.end - turn.start, 0) * found.start() / len(text), found[0]
            number += 1
