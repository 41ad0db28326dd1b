"""What each device's reader gives: a header that is quick to read, and a function for the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from fairrefuse.cohort.recording import Recording


@dataclass(frozen=True)
class Export:
    """One file of a wrist device.

    Args:
        epoch: The seconds that each of its rows covers. None for raw acceleration.
        read: Takes the seconds of the epochs that are wanted, and gives them, with non-wear masked.
        seconds: For raw acceleration, about how long it lasts.
    """

    epoch: float | None
    read: Callable[[float], Recording]
    seconds: float = 0.0


def moment(text: str, *patterns: str) -> float | None:
    """Seconds since 1970 on the device's own clock, by the first `strptime` pattern that fits."""
    for pattern in patterns:
        try:
            return datetime.strptime(text.strip(), pattern).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return None
