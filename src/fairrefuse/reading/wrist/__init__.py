"""Wrist devices' own exports, as epochs of activity that are missing where the device was off.

To add a device, write a function that gives an `Export`, and call it from `open_export`.
"""

import math
from collections.abc import Iterable
from contextlib import suppress

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.files import File
from fairrefuse.reading.wrist import actigraph, actiwatch
from fairrefuse.reading.wrist.export import Export

SUFFIXES = (actiwatch.AWD_SUFFIX,)
USUAL_EPOCH, SHORT_RECORDING = 60.0, 3600.0  # seconds
_HEAD_BYTES = 2**14


def open_export(file: File, settings: ReadingSettings) -> Export | None:
    """The file as a wrist device's export, or None if it is something else."""
    with file.stream() as stream:
        lines = stream.read(_HEAD_BYTES).decode("latin-1").splitlines()
    if file.name.lower().endswith(actiwatch.AWD_SUFFIX):
        return actiwatch.open_awd(file, lines)
    if lines and actigraph.SIGNATURE in lines[0]:
        return actigraph.open_actigraph(file, lines)
    if lines and actiwatch.ACTIWARE_SIGNATURE in lines[0]:
        return actiwatch.open_actiware(file, lines, settings)
    return None


def common_epoch(files: Iterable[File], settings: ReadingSettings) -> float | None:
    """The seconds of an epoch that all the files can give, as counts grow with it. None if none is an export.

    Raw acceleration gets minutes, unless it is all short, as in a task at a clinic.
    """
    exports: list[Export] = []
    for file in files:
        with suppress(FairReFuseError):  # reading it will say why
            exports += filter(None, [open_export(file, settings)])
    if own := [round(export.epoch) for export in exports if export.epoch]:
        return float(math.lcm(*own))
    if not exports:
        return None
    is_long = max(export.seconds for export in exports) > SHORT_RECORDING
    return max(USUAL_EPOCH * is_long, 1 / settings.rate)
