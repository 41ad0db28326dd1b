"""The error for a choice that only the user can make."""

from collections.abc import Mapping
from typing import Any

from fairrefuse.core.errors import FairReFuseError


class ChoiceNeededError(FairReFuseError):
    """`suggested` is the likeliest answer, as `attribute` or keys of `reading`. None is to be filled in."""

    def __init__(self, message: str, **suggested: Any) -> None:
        super().__init__(message)
        self.suggested = suggested

    def added_to(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """The suggested keys, where a list or a mapping keeps what has been `chosen` for it."""
        merged = dict(self.suggested)
        for key, value in self.suggested.items():
            if isinstance(value, list):
                merged[key] = list(dict.fromkeys([*(chosen.get(key) or ()), *value]))
            elif isinstance(value, dict):
                merged[key] = {**(chosen.get(key) or {}), **value}
        return merged
