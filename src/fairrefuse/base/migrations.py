"""What earlier releases stored, brought to the newest format. Each kind of file is migrated as it is loaded.

Format 1 is version 0.1's, format 2 is 0.2's, and format 3 is this version's. A migration takes plain data and
gives plain data, so that the rest of the code knows the newest format alone.
"""

from collections.abc import Mapping
from typing import Any

NEWEST_FORMAT = 3

# A model's .safetensors files by their path in its folder, each as its named arrays and its details.
ModelFiles = dict[str, tuple[dict[str, Any], dict[str, Any]]]

# What a missing key meant before format 3, where that is not its default now.
_EARLIER_DEFAULTS: dict[str, Any] = {
    "encoder": {"long_sequences": "cut"},
    "fusion": {"plus": {"smoothing": 0.6}},
    "report": {"validation": None},
}


def migrate_params(content: Any) -> Any:
    """The content of a params.yaml, with its meaning written out. What is invalid is left for the schema."""
    if not isinstance(content, Mapping) or content.get("format", 1) not in (1, 2):
        return content
    migrated = _with_defaults(content, _EARLIER_DEFAULTS) | {"format": NEWEST_FORMAT}
    # A study that has the usual baseline gets those that are now usual too. They change no other result.
    if isinstance(baselines := migrated.get("baselines"), list) and "logistic" in baselines:
        added = [name for name in ("demographics", "last_score", "conditions") if name not in baselines]
        migrated["baselines"] = [*baselines, *added]
    return migrated


def migrate_checkpoint(details: dict[str, Any]) -> dict[str, Any]:
    """What a checkpoint's file says of its network."""
    if details["format"] == NEWEST_FORMAT:
        return details
    defaults = {"encoder": _EARLIER_DEFAULTS["encoder"], "plugins": {}}
    return _with_defaults(details, defaults) | {"format": NEWEST_FORMAT}


def migrate_model(manifest: dict[str, Any], files: ModelFiles) -> tuple[dict[str, Any], ModelFiles]:
    """A model's model.json and its other files. It keeps its scores."""
    for version, step in ((1, _model_to_format_2), (2, _model_to_format_3)):
        if manifest["format"] == version:
            manifest, files = step(manifest | {"format": version + 1}, files)
    return manifest, files


def _model_to_format_2(manifest: dict[str, Any], files: ModelFiles) -> tuple[dict[str, Any], ModelFiles]:
    """Format 1 stored no settings, so they are those that its files show."""
    files = dict(files)
    for modality in manifest["features"]:
        neighbours, details = files[f"{modality}/neighbours.safetensors"]
        files[f"{modality}/neighbours.safetensors"] = neighbours | {"bank/approximate": False}, details
    settings = {
        "encoder": migrate_checkpoint(files[f"{modality}/part0.safetensors"][1])["encoder"],
        "train": {"cross_fit": f"{modality}/part1.safetensors" in files},
        "consistency": {
            "k": manifest["k"],
            "soft": bool(neighbours["bank/soft"]),
            "space": "inputs" if "bank/scaler/median" in neighbours else "embedding",
        },
        "fusion": _EARLIER_DEFAULTS["fusion"],
    }
    return manifest | {"settings": settings}, files


def _model_to_format_3(manifest: dict[str, Any], files: ModelFiles) -> tuple[dict[str, Any], ModelFiles]:
    """Format 2 had no plan beyond its features, pooled text plainly, and accepted whole interviews."""
    extract = {
        name: block | {"plain_pooling": block["extractor"] == "text"}
        for name, block in manifest["settings"].get("extract", {}).items()
    }
    if manifest["rule"] == "plus":
        arrays, details = files["fusion.safetensors"]
        files = files | {"fusion.safetensors": (_plus_as_experts(arrays), details)}
    modalities = {
        name: {
            "features": features,
            "sequence": files[f"{name}/part0.safetensors"][1]["inputs"][name]["sequence"],
        }
        for name, features in manifest["features"].items()
    }
    manifest = manifest | {
        "plan": {"modalities": modalities, "preferred_rows": manifest["reading"].get("where", {})}
    }
    reading = manifest["reading"] | {"accept": ["whole_recordings"] if extract else []}
    return manifest | {"settings": manifest["settings"] | {"extract": extract}, "reading": reading}, files


def _plus_as_experts(arrays: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, `plus` stored one vector of coefficients, and one blend of it with the networks."""
    import numpy as np  # late, as every command imports this module

    arrays = dict(arrays)
    linear, (*networks, weight, bias) = arrays.pop("state/label_model"), arrays.pop("state/blend")
    # The shortcut was subtracted after smoothing, which keeps only a share of the logit.
    smoothing = arrays["state/smoothing"] = np.minimum(arrays.get("state/smoothing", 0.0), 1 - 1e-9)
    linear = weight * linear.ravel() - arrays.pop("state/shortcut", 0.0) / (1 - smoothing)
    if "state/summary_scaler0/gain" not in arrays:  # format 1
        arrays["state/means_only"] = np.array(True)
    arrays["state/experts/networks/centres"] = arrays.pop("state/centres")
    return arrays | {
        "state/experts/ridge/coefficients": linear[:, None],
        "state/blend/weights/ridge": np.ones(1),
        "state/blend/weights/networks": np.array(networks),
        "state/blend/bias": np.array(bias),
        "state/holds_rows": np.array("state/bank_points" in arrays),
    }


def _with_defaults(given: Any, defaults: Any) -> Any:
    if not (isinstance(given, Mapping) and isinstance(defaults, Mapping)):
        return given
    filled = {key: _with_defaults(given.get(key, default), default) for key, default in defaults.items()}
    return {**given, **filled}
