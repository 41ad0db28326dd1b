"""Loading pretrained models from local files. No code or pickle that comes with a model is run."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.recordings.pretrained import model_folder

LIBRARIES = ("transformers", "torch")
EXTRA = "pretrained"
_UNUSED_WEIGHTS = re.compile(r"pooler\.|masked_spec_embed")


@lru_cache(maxsize=2)
def load(name: str, revision: str | None, kind: str, preprocessor: str) -> tuple[Any, Any]:
    """A model and its preprocessor. `kind` and `preprocessor` name classes of transformers."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, local = model_folder(name, revision), {"local_files_only": True, "trust_remote_code": False}
    try:
        prepare = getattr(transformers, preprocessor).from_pretrained(folder, **local)
        model, loaded = getattr(transformers, kind).from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **local
        )
    except (OSError, ValueError, TypeError) as error:
        reason = str(error).strip().splitlines()[0].partition(". ")[0]
        raise FairReFuseError(
            f"The model {name} cannot be loaded for this extractor ({reason}). "
            "Name a model of the right kind, with safetensors weights."
        ) from None
    _require_whole(name, loaded["missing_keys"], getattr(prepare, "tokenizer", prepare))
    return model.eval(), prepare


def _require_whole(name: str, missing_weights: Collection[str], prepare: Any) -> None:
    """transformers draws missing weights at random, and makes an empty tokenizer for a missing one."""
    if needed := sorted(key for key in missing_weights if not _UNUSED_WEIGHTS.search(key)):
        raise FairReFuseError(
            f"The model {name} lacks some of its weights, such as {needed[0]}. Save or download it again."
        )
    if hasattr(prepare, "get_vocab"):
        words = (
            prepare.get_vocab().keys() - prepare.get_added_vocab().keys() - set(prepare.all_special_tokens)
        )
        if len(words) < 2:
            raise FairReFuseError(
                f"The model {name} has no tokenizer, so all words would be alike to it. "
                "Save the tokenizer's files beside its weights, or name the model on the hub."
            )


@contextmanager
def inference() -> Iterator[None]:
    """On one thread, as the workers fill the cores and the bytes must not depend on their number."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)
