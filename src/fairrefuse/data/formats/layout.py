"""What the entries of a user's folder are: the table of people, modalities, or neither."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairrefuse.core.recording import Recording

# A recording that is already in memory, or the way to read it.
Entry = Recording | Callable[[], Recording]


@dataclass(frozen=True)
class Modality:
    """`path` is the user's file or folder that it comes from. `entries` are by id, as that spells them."""

    path: Path
    entries: Mapping[str, Entry]
