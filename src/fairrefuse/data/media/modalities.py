"""Extracted modalities as part of a source's cohort."""

from collections.abc import Callable
from dataclasses import replace

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.cohort import Cohort, Finding, Readings
from fairrefuse.data.formats.ids import match_ids
from fairrefuse.data.media.cache import study_cache
from fairrefuse.data.media.extraction import Extraction
from fairrefuse.data.media.pretrained import recorded_pins
from fairrefuse.params.extract import ExtractParams
from fairrefuse.params.ingest import IngestParams


def open_extractions(params: IngestParams, *, labelled: bool) -> dict[str, Extraction]:
    """The modalities that `extract` describes. The features of people who are only scored are not kept."""
    names = [name for name in params.modalities if name in params.extract]
    section = {name: recorded_pins(name, params.extract[name]) for name in names}
    own = ExtractParams.model_validate(params.model_dump() | {"extract": section})
    return {
        name: Extraction(
            name, own, study_cache() if labelled else None, optional=not labelled or params.for_a_model
        )
        for name in names
    }


def with_extractions(open_cohort: Callable[..., Cohort], params: IngestParams, *, labelled: bool) -> Cohort:
    """Add the extracted modalities to a source that knows only its own."""
    extractions = open_extractions(params, labelled=labelled)
    others = [name for name in params.modalities if name not in extractions]
    cohort = open_cohort(params.model_copy(update={"modalities": others}), labelled=labelled)
    known = cohort.subjects["sample_id"].astype("str").tolist()
    spellings = {
        name: {sample_id: found for found, sample_id in match_ids(extraction.inputs, known).items()}
        for name, extraction in extractions.items()
    }

    def read(sample_id: str) -> Readings:
        found = dict(cohort.read(sample_id)) if others else {}
        for name, extraction in extractions.items():
            try:
                if sample_id in spellings[name]:
                    found[name] = extraction.read(spellings[name][sample_id])
            except FairReFuseError:
                if params.reading.strict:
                    raise
                message = f"Some {name} files are unusable. data/extracted/{name}/files.csv says why."
                cohort.findings.append(Finding("unusable_recording", message, samples=(sample_id,)))
        return found

    return replace(cohort, read=read, extractions=extractions)
