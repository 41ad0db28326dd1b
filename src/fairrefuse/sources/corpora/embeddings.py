"""E-DAIC's bags of words and deep features: wide tables whose columns have no meaning of their own."""

import io
import zlib
from dataclasses import replace

import numpy as np

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.delimited import leading_lines, open_headerless, split_line
from fairrefuse.reading.feature_names import numbered
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Frames, at_rate, at_times
from fairrefuse.reading.numeric_table import read_columns

_VARIABLE = "feature"
_DAMAGED = (ValueError, TypeError, IndexError, OSError, NotImplementedError, zlib.error)


def read_timed_vectors(file: File, prefix: str) -> Frames:
    """A name, a time and numbers, with or without a header."""
    table = open_headerless(file)
    if len(table.columns) < 3:
        raise FairReFuseError(f"{file.where} should have a name, a time and features. Download it again.")
    number, line, end = next(leading_lines(table.data, file.where))
    if split_line(line, table.separator)[1][:1].isalpha():
        table = replace(table, start=end, first_line=number + 1)
    limits.check_recording(table.lines, len(table.header), file.where)
    cells, _ = read_columns(table, table.columns[1:], decimal="point")
    return at_times(file.where, numbered(f"{prefix}_", cells.shape[1] - 1), cells[:, 1:], cells[:, 0])


def read_matlab_frames(file: File, prefix: str, rate: float) -> Frames:
    """One row for each video frame. A frame without a face is all zeros."""
    from scipy.io import matlab  # slow to import, and seldom needed

    stream = io.BytesIO(file.read())
    try:
        found = {name: (shape, kind) for name, shape, kind in matlab.whosmat(stream)}
        shape, kind = found.get(_VARIABLE, ((), ""))
        if len(shape) != 2 or kind not in ("single", "double"):
            raise ValueError(f"it has no matrix named {_VARIABLE}")
        limits.check_recording(shape[0], shape[1], file.where)
        values = matlab.loadmat(stream, variable_names=[_VARIABLE])[_VARIABLE].astype(np.float32, copy=False)
    except (matlab.MatReadError, *_DAMAGED) as error:
        raise FairReFuseError(
            f"{file.where} cannot be read as MATLAB data ({error}). Download it again."
        ) from None
    values[~values.any(axis=1)] = np.nan
    return at_rate(file.where, numbered(f"{prefix}_", shape[1]), values, rate)
