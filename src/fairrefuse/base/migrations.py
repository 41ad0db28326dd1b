"""What earlier releases stored, brought to the newest format. Each kind of file is migrated as it is loaded.

Format 1 is version 0.1's, format 2 is 0.2's, and format 3 is this version's. A migration takes plain data and
gives plain data, so that the rest of the code knows the newest format alone.
"""

from collections.abc import Mapping
from typing import Any

NEWEST_FORMAT = 3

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
    return _with_defaults(content, _EARLIER_DEFAULTS) | {"format": NEWEST_FORMAT}


def _with_defaults(given: Any, defaults: Any) -> Any:
    if not (isinstance(given, Mapping) and isinstance(defaults, Mapping)):
        return given
    filled = {key: _with_defaults(given.get(key, default), default) for key, default in defaults.items()}
    return {**given, **filled}
