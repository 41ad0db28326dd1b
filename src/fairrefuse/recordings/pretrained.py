"""Pretrained models, by hub name or local folder, at a pinned revision."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.library import digest, files_in
from fairrefuse.base.storage import FORMAT_VERSION, check_format, read_json, write_json
from fairrefuse.config import ExtractSettings

_RECORD = "settings.json"
_REVISION_KEYS = {"model": "revision", "transcriber": "transcriber_revision"}
# Weights come as safetensors only: the other formats are pickles, which can run code.
_FILES = ["*.json", "*.txt", "*.model", "model.safetensors", "model-*.safetensors"]
_MODULE_WEIGHTS = "[0-9]_*/model.safetensors"
_PREPROCESSORS = ("tokenizer_config.json", "tokenizer.json", "vocab.txt", "preprocessor_config.json")
MODULES = "modules.json"


def model_folder(name: str, revision: str | None) -> Path:
    """Where the model's files are. The hub is asked only for a model that is not yet on this machine."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser().resolve()
    if name.startswith(("/", ".", "~")):
        raise FairReFuseError(
            f"The model's folder {name} does not exist. Correct it, or put the model there."
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True)
        )
        if any(folder.glob("*.safetensors")) and any(map(Path.exists, map(folder.joinpath, _PREPROCESSORS))):
            return folder
    return _download(name, revision)


def sentence_model_folder(name: str, revision: str | None) -> Path:
    """As `model_folder`, with the model's pooling, which a copy fetched by transformers alone lacks."""
    folder = model_folder(name, revision)
    if Path(name).expanduser().is_dir():
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    unknown = try_to_load_from_cache(name, MODULES, revision=folder.name) is None
    if unknown or any(not (dense / "model.safetensors").exists() for dense in folder.glob("[0-9]_Dense")):
        _download(name, folder.name, offline_is_enough=False)
        with suppress(EntryNotFoundError):  # the cache then knows that there is none
            hf_hub_download(name, MODULES, revision=folder.name)
    return folder


def _download(name: str, revision: str | None, *, offline_is_enough: bool = True) -> Path:
    from huggingface_hub import model_info, snapshot_download

    try:
        if not offline_is_enough:
            model_info(name, revision=revision)
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*_FILES, _MODULE_WEIGHTS]))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise FairReFuseError(
            f"The model {name}{f' at revision {revision}' if revision else ''} cannot be fetched "
            f"({str(error).strip().splitlines()[0]}). Check its name and the network, or name a local folder."
        ) from None


@cache
def _folder_digest(folder: Path, _changed: float) -> str:
    return digest(file for file in files_in(folder) if any(map(file.match, _FILES)))


def _pin(name: str, revision: str | None) -> tuple[str, str]:
    """A hub model's revision is its commit, and a folder's is the digest of its files."""
    folder = model_folder(name, revision)
    if not Path(name).expanduser().is_dir():
        return name, folder.name
    found = _folder_digest(folder, max((file.stat().st_ctime for file in files_in(folder)), default=0))
    if revision not in (None, found):
        raise FairReFuseError(
            f"The files in {folder} have the revision {found}, not {revision}. "
            "Restore them, or run `dvc repro --force` to extract and train again."
        )
    return str(folder), found


def pin(settings: ExtractSettings) -> ExtractSettings:
    """The settings with each model's exact revision. A missing model is downloaded."""
    changes = {}
    for key, revision_key in _REVISION_KEYS.items():
        if name := getattr(settings, key):
            changes[key], changes[revision_key] = _pin(name, getattr(settings, revision_key))
    return settings.model_copy(update=changes)


def record_pins(asked: ExtractSettings, pinned: ExtractSettings, folder: Path) -> None:
    """Write the settings as asked and as pinned, for `recorded_pins`."""
    content = {"format": FORMAT_VERSION, "asked": asked.model_dump(), "pinned": pinned.model_dump()}
    write_json(content, folder / _RECORD)


def recorded_pins(name: str, asked: ExtractSettings, root: Path = Path()) -> ExtractSettings:
    """The revisions that this study's extract stage used, even if the hub's branch has moved since."""
    if (file := root / paths.EXTRACTED / name / _RECORD).exists():
        content = check_format(read_json(file), file)
        if ExtractSettings(**content["asked"]) == asked:
            return ExtractSettings(**content["pinned"])
    return asked
