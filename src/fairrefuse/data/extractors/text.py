"""An embedding of each sentence that the participant says, from a sentence-transformers model."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.core.storage import read_json
from fairrefuse.data.extractors import _models
from fairrefuse.data.formats.feature_names import numbered
from fairrefuse.data.media.averaging import average_frames
from fairrefuse.data.media.decoding import MediaError
from fairrefuse.data.media.media import Media
from fairrefuse.data.media.pretrained import model_folder
from fairrefuse.data.media.turns import Turn
from fairrefuse.params.extract import ExtractSettings

READS = "text"
LIBRARIES, EXTRA = _models.LIBRARIES, _models.EXTRA
EXAMPLE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Speech without punctuation is split too, so that a model's limit on tokens cuts nothing off.
_SENTENCE = re.compile(r"\S.{0,250}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f]|$)|\S.{0,250}(?=\s)|\S.{0,250}")
_BATCH = 16


def extract(media: Media, settings: ExtractSettings) -> Recording:
    sentences = sorted(_sentences(media.turns, settings.rate), key=lambda it: it[0])
    if not sentences:
        raise MediaError("has no words of the participant.")
    media.measures["words"] = sum(len(text.split()) for _, text in sentences)
    model, tokenizer = _models.load(str(settings.model), settings.revision, "AutoModel", "AutoTokenizer")
    if model.main_input_name != "input_ids" or model.config.is_encoder_decoder:
        raise FairReFuseError(f"{settings.model} is not a text encoder. Name one such as {EXAMPLE_MODEL}.")
    pooling = model_folder(str(settings.model), settings.revision) / "1_Pooling/config.json"
    first_token = pooling.exists() and read_json(pooling).get("pooling_mode_cls_token", False)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(sentences), _BATCH):
            times, texts = zip(*sentences[start : start + _BATCH], strict=True)
            tokens = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
            yield np.array(times), _embed(model, tokens, first_token=first_token)

    return average_frames(numbered("text_", model.config.hidden_size), blocks(), settings.rate)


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


def _embed(model: Any, tokens: Any, *, first_token: bool) -> np.ndarray:
    with _models.inference():
        states = model(**tokens).last_hidden_state
        pooled = (
            states[:, 0] if first_token else (states * tokens["attention_mask"][..., None]).sum(1)
        ).numpy()
    return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
