"""The extraction settings of models in formats 1 and 2."""

from typing import Any


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """A model's manifest, with the settings that keep the features it was trained on.

    Such a model pooled text plainly, and may have been trained on whole interviews.
    """
    settings = manifest.get("settings", {})
    blocks = settings.get("extract", {})
    if all("plain_pooling" in block for block in blocks.values()):
        return manifest
    extract = {
        name: block | {"plain_pooling": block["extractor"] == "text"} for name, block in blocks.items()
    }
    reading = manifest.get("reading", {}) | {"accept": ["whole_recordings"]}
    return manifest | {"settings": settings | {"extract": extract}, "reading": reading}
