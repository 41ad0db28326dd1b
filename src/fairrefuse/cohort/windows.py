"""The stretch of a person's recording that one label may see. Times are seconds since 1970."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from fairrefuse.cohort.recording import Recording, observed_frames

HOUR, DAY = 3600.0, 86400.0
# Ends the name of a feature that is another's difference from the person's earlier mean.
VERSUS_USUAL = "_vs_usual"


@dataclass(frozen=True)
class Window:
    """A stretch of time on the local clock.

    Args:
        start: Its first moment.
        end: Its last.
        whole_days: Whether it runs from midnight to midnight. It then holds its start and not its end.
            Otherwise it holds its end, as answers given with the label belong to it, and not its start.
        utc_offset: That of the label's own time, if it gives one.
    """

    start: float
    end: float
    whole_days: bool
    utc_offset: float | None = None

    def rows(self, recording: Recording, zone: str | None) -> slice:
        """The frames of a dated recording that lie inside. `zone` is the study's, if it is known."""
        times, origin = np.asarray(recording.times), recording.origin or 0.0
        start, end = (self._on_clock_of(recording, edge, zone) - origin for edge in (self.start, self.end))
        first, stop = np.searchsorted(times, [start, end], "left" if self.whole_days else "right")
        # A row with only a date describes its whole day, of which a part may lie after the end.
        daily = not recording.utc_offsets and not ((origin + times[first:stop]) % DAY).any()
        if daily and stop > first and times[stop - 1] + DAY > end:
            stop -= 1
        return slice(first, stop)

    def ends_before(self, row: Recording, zone: str | None) -> bool:
        """Whether a dated single row was taken later. A date alone counts from the start of its day."""
        end, taken = self._on_clock_of(row, self.end, zone), row.origin or 0.0
        return taken >= end if self.whole_days else taken > end

    def _on_clock_of(self, recording: Recording, moment: float, zone: str | None) -> float:
        if not recording.utc_offsets:
            return moment
        if self.utc_offset is not None:
            return moment - self.utc_offset
        held = [offset for since, offset in recording.utc_offsets if since + offset <= moment]
        offset = held[-1] if held else recording.utc_offsets[0][1]
        if zone and not offset:
            return datetime.fromtimestamp(moment, UTC).replace(tzinfo=ZoneInfo(zone)).timestamp()
        return moment - offset

    def coverage(self, recording: Recording, rows: slice) -> float:
        """The share of its days, or for a window of under two days its hours, in which `rows` have data."""
        length = self.end - self.start
        slot = DAY if length >= 2 * DAY else min(HOUR, length / 2)
        times = np.asarray(recording.times)[rows][observed_frames(np.asarray(recording.values[rows], float))]
        return min(1.0, len(np.unique((times - times[:1]) // slot)) * slot / length)


def cut(recording: Recording, rows: slice) -> Recording:
    """Some frames, with their times counted from the first, so that nothing tells the date."""
    times = np.asarray(recording.times)[rows]
    origin = (recording.origin or 0.0) + times[0]
    return replace(recording, values=recording.values[rows], times=times - times[0], origin=origin)


def with_usual_level(recording: Recording, earlier: np.ndarray) -> Recording:
    """The recording and, for each number, its difference from the mean of the person's `earlier` rows.

    The difference is missing while the person has no earlier value.
    """
    numbers = [index for index, name in enumerate(recording.features) if "=" not in name]
    earlier = np.asarray(earlier, dtype=np.float64)[:, numbers]
    seen = np.isfinite(earlier)
    with np.errstate(invalid="ignore"):
        usual = earlier.sum(axis=0, where=seen) / seen.sum(axis=0)
    names = tuple(recording.features[index] + VERSUS_USUAL for index in numbers)
    values = np.hstack([recording.values, np.asarray(recording.values)[:, numbers] - usual])
    return replace(recording, features=(*recording.features, *names), values=values)
