"""Where a modality's recordings or transcripts lie, in a study's data and in new people's."""

from pathlib import Path

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.config import Params
from fairrefuse.reading.files import listing
from fairrefuse.recordings.inputs import (
    OF_TRANSCRIPTS,
    SUFFIXES,
    Inputs,
    files_in_place,
    folder_inputs,
    share_no_id,
)
from fairrefuse.recordings.text_column import column_inputs


def find_inputs(name: str, params: Params, reads: str, *, new_people: bool) -> tuple[Path, Inputs]:
    """The place of the modality `name`, and its inputs by sample id. New people may have none.

    A built-in source with a layout of its own defines `find_recordings(path, settings, reads)`.
    """
    data, source, settings = params.data.path, params.data.source, params.extract[name]
    if source == "table" and reads == "text" and name in params.reading.modality_columns:
        return column_inputs(name, params, new_people=new_people)
    if source != "table" and not registry.is_plugin("sources", source):
        find_recordings = getattr(registry.load("sources", source), "find_recordings", None)
        if find_recordings:
            return data, find_recordings(data, settings, reads)
    place = _in_any_case(data, settings.folder or name)
    if not place.exists():
        if not new_people:
            raise FairReFuseError(
                f"{place} does not exist. Correct `extract.{name}.folder`, or run `fairrefuse use`."
            )
        if reads in OF_TRANSCRIPTS or not (other := _only_place(params, reads)):
            return place, {}
        if other != data:
            warn(f"{data} has no {place.name}/, so {other.name}/ is read for {name}.")
        place = other
    inputs = folder_inputs(data, place, settings, reads, params.reading)
    if not inputs and not new_people:
        advice = " To transcribe recordings, name a model in its `transcriber`." if reads == "text" else ""
        raise FairReFuseError(
            f"{place} holds nothing that the {settings.extractor} extractor reads, such as a "
            f"{SUFFIXES[reads][0]} file. Correct `extract.{name}`.{advice}"
        )
    return place, inputs


def _in_any_case(data: Path, name: str) -> Path:
    if (data / name).exists() or not data.is_dir():
        return data / name
    return next((entry for entry in data.iterdir() if entry.name.lower() == name.lower()), data / name)


def _only_place(params: Params, reads: str) -> Path | None:
    """Where new people's recordings are, if both they and the training data have just one such place."""
    data, suffixes = params.data.path, SUFFIXES[reads]
    trained_on = {
        settings.folder or name
        for name, settings in params.extract.items()
        if settings.extractor not in OF_TRANSCRIPTS or settings.transcriber
    }
    if len(trained_on) > 1:
        return None
    if files_in_place(data, suffixes, nested=False):
        return data
    places = {entry: files for entry in listing(data) if (files := files_in_place(entry, suffixes))}
    if len(places) == 1:
        return next(iter(places))
    return data if places and share_no_id(places) else None
