"""A text model with its sentence-transformers modules: prompt, pooling and projections."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json
from fairrefuse.recordings.extractors import _models
from fairrefuse.recordings.pretrained import MODULES, model_folder, sentence_model_folder

# Each takes one sentence's states [token, feature], and the tokens' positions from 1.
_POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.max(axis=0),
    "mean": lambda states, _: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states, positions: np.average(states, axis=0, weights=positions),
    "lasttoken": lambda states, _: states[-1],
}
# Older files have a flag for each pooling, and join them in this order.
_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: values.clip(0),
}
_POOLING_FOLDER = "1_Pooling"


@dataclass
class SentenceEncoder:
    """Sentences to vectors of length 1. `layers` follow the pooling."""

    model: Any
    tokenizer: Any
    poolings: Sequence[str] = ("mean",)
    layers: list[Callable[[np.ndarray], np.ndarray]] = field(default_factory=list)
    prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False
    most_tokens: int | None = None

    @cached_property
    def width(self) -> int:
        return self.embed(["a"]).shape[1]

    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        """[sentence, feature]"""
        texts = [self.prompt + sentence for sentence in sentences]
        tokens = self.tokenizer(
            [text.lower() for text in texts] if self.lower_case else texts,
            padding=True,
            truncation=True,
            max_length=self.most_tokens,
            return_tensors="pt",
        )
        with _models.inference():
            states = self.model(**tokens).last_hidden_state.numpy()
        present = tokens["attention_mask"].numpy().astype(bool)
        vectors = np.stack([self._pooled(own[mask]) for own, mask in zip(states, present, strict=True)])
        for layer in self.layers:
            vectors = layer(vectors)
        return _normalised(vectors)

    def _pooled(self, states: np.ndarray) -> np.ndarray:
        first, positions = self._unpooled_tokens, np.arange(1, len(states) + 1)
        return np.concatenate([_POOLINGS[name](states[first:], positions[first:]) for name in self.poolings])

    @cached_property
    def _unpooled_tokens(self) -> int:
        if self.pools_prompt or not self.prompt:
            return 0
        tokens = self.tokenizer(self.prompt)["input_ids"]
        return len(tokens) - (tokens[-1] in self.tokenizer.all_special_ids)


@lru_cache(maxsize=1)
def load_encoder(name: str, revision: str | None, *, plain: bool) -> SentenceEncoder:
    """With `plain`, the model's modules are left out. A module that cannot be applied is refused."""
    folder = (model_folder if plain else sentence_model_folder)(name, revision)
    model, tokenizer = _models.load(name, revision, "AutoModel", "AutoTokenizer")
    if model.main_input_name != "input_ids" or model.config.is_encoder_decoder:
        raise FairReFuseError(f"{name} is not a text encoder. Name a sentence-transformers model.")
    if tokenizer.pad_token is None:  # as in decoders; padding is masked, so any token serves
        tokenizer.pad_token = tokenizer.eos_token
    if plain:
        first_token = _config(folder / _POOLING_FOLDER / "config.json").get("pooling_mode_cls_token")
        return SentenceEncoder(model, tokenizer, ["cls" if first_token else "mean"])
    try:
        return _with_modules(SentenceEncoder(model, tokenizer), folder)
    except (LookupError, OSError, TypeError) as error:
        raise FairReFuseError(
            f"The model {name} has a module that is incomplete or cannot be applied ({error}). Name a model "
            "whose modules are Pooling, Dense and Normalize, with safetensors weights."
        ) from None


def _with_modules(encoder: SentenceEncoder, folder: Path) -> SentenceEncoder:
    text = _config(folder / "sentence_bert_config.json")
    encoder.most_tokens, encoder.lower_case = text.get("max_seq_length"), text.get("do_lower_case", False)
    whole = _config(folder / "config_sentence_transformers.json")
    if prompt := whole.get("default_prompt_name"):
        encoder.prompt = whole["prompts"][prompt]
    for kind, place in _modules(folder):
        if kind == "Pooling":
            config = read_json(place / "config.json")
            encoder.poolings, encoder.pools_prompt = _poolings(config), config.get("include_prompt", True)
        elif kind == "Dense":
            encoder.layers.append(_dense(place))
        elif kind == "Normalize":
            encoder.layers.append(_normalised)
        elif kind not in ("Transformer", "Dropout"):
            raise LookupError(kind)
    if width := whole.get("truncate_dim"):
        encoder.layers.append(lambda vectors: vectors[:, :width])
    return encoder


def _modules(folder: Path) -> list[tuple[str, Path]]:
    """Each module's class and folder. Without their list, folders such as `2_Dense` name them."""
    if (folder / MODULES).exists():
        listed: Any = read_json(folder / MODULES)
        return [(module["type"].rpartition(".")[2], folder / module["path"]) for module in listed]
    return [(place.name[2:], place) for place in sorted(folder.glob("[0-9]_*")) if place.is_dir()]


def _config(file: Path) -> dict[str, Any]:
    return read_json(file) if file.exists() else {}


def _poolings(config: dict[str, Any]) -> list[str]:
    stated = config.get("pooling_mode") or [name for flag, name in _FLAGS.items() if config.get(flag)]
    names = [stated] if isinstance(stated, str) else stated or ["mean"]
    if unknown := set(names) - _POOLINGS.keys():
        raise LookupError(f"pooling by {unknown.pop()}")
    return names


def _dense(place: Path) -> Callable[[np.ndarray], np.ndarray]:
    from safetensors.torch import load_file

    config = read_json(place / "config.json")
    activation = _ACTIVATIONS[config.get("activation_function", "Tanh").rpartition(".")[2]]
    arrays = {key: tensor.float().numpy() for key, tensor in load_file(place / "model.safetensors").items()}
    weight, bias = arrays.pop("linear.weight"), arrays.pop("linear.bias", 0)
    if arrays or config.get("use_residual"):
        raise LookupError("a Dense module with a residual")
    return lambda vectors: activation(vectors @ weight.T + bias)


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
