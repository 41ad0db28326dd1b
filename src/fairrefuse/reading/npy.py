"""NumPy arrays of plain numbers. The header is checked before any data is read."""

import io
import math
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy_format

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.files import File


def read_npy(file: File) -> np.ndarray:
    """[frame, feature], or [feature] for one row."""
    stream = io.BytesIO(file.read())
    try:
        first_version = npy_format.read_magic(stream) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if first_version else npy_format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.kind not in "fiub":
            raise FairReFuseError(
                f"{file.where} holds {'pickled objects' if dtype.hasobject else dtype}, and only plain "
                "numbers are loaded. Save it with numpy.save(path, numpy.asarray(values, dtype=float))."
            )
        if len(shape) not in (1, 2):
            raise FairReFuseError(f"{file.where} has the shape {shape}. Save it as (frames, features).")
        limits.check_recording(math.prod(shape[:-1]), shape[-1], file.where)
        stream.seek(0)
        return npy_format.read_array(stream, allow_pickle=False)
    except (ValueError, TokenError) as error:
        raise FairReFuseError(
            f"{file.where} is not a whole .npy file ({error}). Save or fetch it again."
        ) from None


def read_frames(file: File, width: int, *, mask_zeros: bool = False) -> np.ndarray:
    """[frame, feature] of a known width. With `mask_zeros`, a row of zeros is a frame without a face."""
    values = read_npy(file)
    if values.size and values.shape[1:] != (width,):
        raise FairReFuseError(
            f"{file.where} has the shape {values.shape}, not (frames, {width}). Download it again."
        )
    values = values.reshape(-1, width)
    return np.where(values.any(axis=1, keepdims=True), values, np.nan) if mask_zeros else values
