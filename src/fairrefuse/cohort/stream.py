"""A cohort's recordings, validated and one sample at a time. Ingest, check and predict share this."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.cohort import Cohort, Readings, UnreadableSampleError
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.samples import keep_without, leave_out

MOST_THREADS = 3
_LEAD_COLUMNS = {"sample_id", "time"}


def read_samples(
    cohort: Cohort,
    modalities: Sequence[str],
    losses: list[Finding] | None = None,
    sample_ids: Iterable[str] | None = None,
) -> Iterator[tuple[str, dict[str, Recording]]]:
    """Each usable sample with the modalities that it has.

    What cannot be used is added to `losses`. Without that list, it is an error.
    Values are float32, finite or NaN. Within a modality, all recordings have the same columns
    in the same order, and either all have times or none has.
    """
    strict, losses = losses is None, [] if losses is None else losses
    for extraction in cohort.extractions.values():
        extraction.run()  # on all cores, before any thread reads
    first: dict[str, tuple[str, Recording]] = {}
    for sample_id, read in _reads(cohort, cohort.subjects["sample_id"] if sample_ids is None else sample_ids):
        try:
            found = read()
        except UnreadableSampleError as error:
            losses.append(leave_out(sample_id, "unreadable", str(error), strict=strict))
            continue
        recordings = {}
        for name in modalities:
            if isinstance(given := found.get(name), UnreadableSampleError):
                losses.append(keep_without(sample_id, name, str(given), strict=strict))
            elif given and (recording := validated(given, f"The {name} of {sample_id}")):
                model_id, model = first.setdefault(name, (sample_id, recording))
                recordings[name] = conform(recording, model, f"The {name} of {sample_id}", model_id)
        if recordings:
            yield sample_id, recordings
        else:
            losses.append(leave_out(sample_id, "no_features", strict=strict))


def _reads(cohort: Cohort, sample_ids: Iterable[str]) -> Iterator[tuple[str, Callable[[], Readings]]]:
    """In order. Inflating and parsing release the interpreter, so threads read a few samples ahead."""
    if not cohort.threaded:
        yield from ((sample_id, partial(cohort.read, sample_id)) for sample_id in sample_ids)
        return
    threads = min(MOST_THREADS, pa.cpu_count())
    pool = ThreadPoolExecutor(threads)
    ahead: deque[tuple[str, Callable[[], Readings]]] = deque()
    try:
        for sample_id in sample_ids:
            ahead.append((sample_id, pool.submit(cohort.read, sample_id).result))
            if len(ahead) > 2 * threads:
                yield ahead.popleft()
        yield from ahead
    finally:
        pool.shutdown(cancel_futures=True)


def validated(recording: Recording, subject: str) -> Recording | None:
    """None if no cell is usable. `subject` starts the sentence of an error."""
    features, shape = tuple(recording.features), np.shape(recording.values)
    if len(shape) != 2 or shape[1] != len(features):
        raise FairReFuseError(f"{subject} has the shape {shape}. It should be (frames, {len(features)}).")
    limits.check_recording(*shape, subject)
    if len(set(features) - _LEAD_COLUMNS) < len(features):
        raise FairReFuseError(
            f"{subject} repeats a feature's name, or calls one sample_id or time. Rename it."
        )
    with np.errstate(over="ignore"):
        values = np.array(recording.values, dtype=np.float32, order="C")
    usable = np.isfinite(values)
    if not usable.any():
        return None
    values[~usable] = np.nan
    if recording.times is None:
        if len(values) > 1:
            raise FairReFuseError(f"{subject} has {len(values)} rows and no times. Give each row its time.")
        return Recording(features, values)
    times = np.asarray(recording.times, dtype=np.float64)
    if times.shape != shape[:1] or not np.isfinite(times).all() or (np.diff(times) <= 0).any():
        raise FairReFuseError(f"{subject} needs one time for each frame, and the times must increase.")
    return Recording(features, values, times, origin=recording.origin)


def _is_summary(recording: Recording, other: Recording) -> bool:
    return recording.times is None or (other.times is not None and len(recording.values) == 1)


def conform(recording: Recording, model: Recording, subject: str, model_id: str) -> Recording:
    """The recording with its columns in the order of `model`, the first recording of its modality."""
    # An array of one row with its own columns is a summary too, though nothing in its file says so.
    lone = (len(recording.values) == 1) != (len(model.values) == 1)
    if (recording.times is None) != (model.times is None) or (
        lone and len(recording.features) != len(model.features)
    ):
        kinds = ["a sequence of frames", "one summary row"]
        own, other = kinds[::-1] if _is_summary(recording, model) else kinds
        raise FairReFuseError(
            f"{subject} is {own}, but that of {model_id} is {other}. Extract them with the same settings."
        )
    if recording.features == model.features:
        return replace(recording, features=model.features)
    position = {name: index for index, name in enumerate(recording.features)}
    if differing := sorted(position.keys() ^ set(model.features)):
        raise FairReFuseError(
            f"{subject} has {len(position)} features and that of {model_id} has {len(model.features)}; "
            f"only one of them has {abridge(differing, 6)}. Extract them alike, with frames as rows."
        )
    columns = [position[name] for name in model.features]
    return replace(
        recording, features=model.features, values=np.ascontiguousarray(recording.values[:, columns])
    )
