"""Extracted modalities as part of a source's cohort."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.cohort import Cohort, Readings, UnreadableSampleError, read_each
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.recordings.cache import study_cache
from fairrefuse.recordings.extraction import Extraction
from fairrefuse.recordings.pretrained import recorded_pins


def open_extractions(params: Params, *, new_people: bool) -> dict[str, Extraction]:
    """The modalities that `extract` describes. The features of a model's new people are not kept."""
    names = [name for name in params.modalities if name in params.extract]
    section = {name: recorded_pins(name, params.extract[name]) for name in names}
    own = params.model_copy(update={"extract": section})
    cache = None if new_people else study_cache()
    found = {name: Extraction(name, own, cache, new_people=new_people) for name in names}
    if len(found) == len(params.modalities) and not any(extraction.inputs for extraction in found.values()):
        places = sorted({str(extraction.place) for extraction in found.values()})
        raise FairReFuseError(
            f"The model reads recordings, and none is in {abridge(places)}. Put them there."
        )
    return found


def with_extractions(open_cohort: Callable[[Params], Cohort], params: Params, *, new_people: bool) -> Cohort:
    """Add the extracted modalities to a source that knows only its own."""
    extractions = open_extractions(params, new_people=new_people)
    others = [name for name in params.modalities if name not in extractions]
    cohort = open_cohort(params.model_copy(update={"modalities": others}))
    known = cohort.subjects["sample_id"].astype("str").tolist()
    spellings = {
        name: {sample_id: found for found, sample_id in match_ids(extraction.inputs, known).items()}
        for name, extraction in extractions.items()
    }

    def read(sample_id: str) -> Readings:
        readers = {
            name: partial(extraction.read, spellings[name][sample_id])
            for name, extraction in extractions.items()
            if sample_id in spellings[name]
        }
        own: Readings
        try:
            own = cohort.read(sample_id) if others else {}
        except UnreadableSampleError as error:
            own = dict.fromkeys(others, error)
        return read_each({name: partial(_raised, reading) for name, reading in own.items()} | readers)

    return replace(cohort, read=read, extractions=extractions)


def _raised(reading: Recording | UnreadableSampleError) -> Recording:
    if isinstance(reading, UnreadableSampleError):
        raise reading
    return reading
