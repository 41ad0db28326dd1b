"""One modality's features from its recordings. The extract stage, ingest, check and predict share this."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.workers import fan_out
from fairrefuse.cohort.ids import natural_order
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.recordings.cache import Cache
from fairrefuse.recordings.inputs import OF_TRANSCRIPTS, SUFFIXES, Input
from fairrefuse.recordings.places import find_inputs
from fairrefuse.recordings.pretrained import pin
from fairrefuse.recordings.running import Step, run_batch
from fairrefuse.recordings.speakers import UnknownSpeakerError
from fairrefuse.recordings.turns import Turn

# A batch is what a killed run loses, and what one message to a worker carries.
_BATCH_FILES, _BATCH_BYTES = 16, 2**21
_SECONDS_BETWEEN_LINES = 30


class Extraction:
    """The recordings or transcripts of one modality. Nothing is decoded before `run`.

    Args:
        name: The modality, a key of `params.extract`.
        params: Where the data is, and the settings.
        cache: The folder for outcomes. None keeps them in memory.
        new_people: Whether a model is to score them. They may lack the modality, or have it elsewhere.
    """

    def __init__(self, name: str, params: Params, cache: Path | None, *, new_people: bool = False) -> None:
        self.name, self.settings = name, params.extract[name]
        self._parameters = params.plugins.extractors.get(self.settings.extractor, {})
        self._cache_folder, self.new_people = cache, new_people
        self.reads = _input_kind(name, Step(self.settings, self._parameters))
        self.place, self.inputs = find_inputs(name, params, self.reads, new_people=new_people)
        self.files = pd.DataFrame()
        self.transcripts: dict[str, tuple[Turn, ...]] = {}
        self.extracted = 0
        self.owners: dict[str, str] = {}  # each dated file's person, where a person's files are joined
        self.lacks_a_speaker = False  # whether some sample's participant is yet to be named
        self._keys: dict[str, str] = {}
        self._rows: dict[str, dict[str, Any]] = {}

    @property
    def entries(self) -> dict[str, Callable[[], Recording]]:
        """By sample id, as the files spell it, the way to get its features."""
        return {sample_id: partial(self.read, sample_id) for sample_id in self.inputs}

    def run(self) -> pd.DataFrame:
        """Extract what is not cached. Returns `files`: by sample id, the quality, notes and any error."""
        if self._rows or not self.inputs:
            return self.files
        self._cache = Cache(self._cache_folder)
        step = Step(self.settings, self._parameters)
        if (example := getattr(step.module(), "EXAMPLE_MODEL", None)) and not self.settings.model:
            raise FairReFuseError(
                f"`extract.{self.name}.model` must name a model for the {self.settings.extractor} extractor: "
                f"a folder, or a hub name such as {example}."
            )
        step.versions()  # a missing library is refused before any download
        if self.settings.transcriber:
            replace(step, transcribe=True).versions()
        self.settings = pin(self.settings)
        inputs = {}
        for sample_id in sorted(self.inputs, key=natural_order):
            self._rows[sample_id] = {"error": None, "notes": []}
            try:
                inputs[sample_id] = self.inputs[sample_id]()
            except FairReFuseError as error:
                self._rows[sample_id]["error"] = str(error)
                self.lacks_a_speaker |= isinstance(error, UnknownSpeakerError)
        if self.settings.transcriber:
            inputs = self._run_step(Step(self.settings, {}, transcribe=True), inputs)
            self.transcripts = {sample_id: found.turns for sample_id, found in inputs.items()}
        self._run_step(Step(self.settings, self._parameters), inputs)
        self.files = pd.DataFrame(self._rows.values(), index=list(self._rows))
        if self.new_people:  # a study's notes become findings instead
            for sample_id, note in self.files["notes"].explode().dropna().items():
                warn(f"the {self.name} recording of {sample_id} {note}.")
        return self.files

    def read(self, sample_id: str) -> Recording:
        """Raises the error that names the sample's file, if that gave no features."""
        self.run()
        if error := self._rows[sample_id]["error"]:
            raise FairReFuseError(error)
        outcome = self._cache.get(self._keys[sample_id])
        if not (outcome and outcome.recording):
            raise FairReFuseError(f"{self._cache_folder} was changed during the run. Run again.")
        return outcome.recording

    def _run_step(self, step: Step, inputs: Mapping[str, Input]) -> dict[str, Input]:
        """Returns the inputs that succeeded, each with the words that were heard in it."""
        code, keys = step.digest(), {}
        for sample_id, found in inputs.items():
            try:
                keys[sample_id] = self._cache.key(code, found)
            except OSError as error:
                self._rows[sample_id]["error"] = f"{found.where} cannot be read: {error.strerror}."
        self._cache.save_digests()
        pending = {key: inputs[sample_id] for sample_id, key in keys.items() if not self._cache.get(key)}
        self.extracted = max(self.extracted, len(pending))
        if pending:
            batches = fan_out(partial(run_batch, step, code), _batches(pending), threads=1)
            title = f"{'Transcribing' if step.transcribe else 'Extracting'} {self.name}"
            for key, outcome in _with_progress(title, batches, len(pending)):
                self._cache.put(key, outcome)
        succeeded = {}
        for sample_id, key in keys.items():
            outcome, found, row = self._cache.get(key), inputs[sample_id], self._rows[sample_id]
            assert outcome
            row |= outcome.quality | {"notes": row["notes"] + outcome.quality["notes"], "digest": key[-32:]}
            if outcome.error:
                row["error"] = f"{found.where} {outcome.error}"
            else:
                succeeded[sample_id] = replace(
                    found, path=None, segments=None, stretch=None, turns=outcome.turns
                )
        self._keys = keys
        return succeeded


def _input_kind(name: str, step: Step) -> str:
    """Refuses settings that the extractor would ignore."""
    module, settings = step.module(), step.settings
    if module.READS not in SUFFIXES:
        raise FairReFuseError(
            f"The extractor {settings.extractor} must set READS to {' or '.join(SUFFIXES)}."
        )
    example = getattr(module, "EXAMPLE_MODEL", None)
    reads = "audio" if settings.transcriber else module.READS
    applies = {
        "model": bool(example),
        "transcriber": module.READS == "text",
        "layer": bool(example) and module.READS == "audio",
        "language": bool(settings.transcriber),
        "plain_pooling": settings.extractor == "text",
        "channel": reads == "audio",
        "track": reads == "audio",
        "segments": reads != "turns",
        "stretches": reads not in OF_TRANSCRIPTS,
    }
    if ignored := [key for key, used in applies.items() if getattr(settings, key) and not used]:
        raise FairReFuseError(
            f"`extract.{name}.{ignored[0]}` does not apply to the {settings.extractor} extractor. Remove it."
        )
    return reads


def _batches(pending: Mapping[str, Input]) -> list[list[tuple[str, Input]]]:
    """The largest files first, so that no worker starts one while the others finish."""
    sizes = {key: found.path.stat().st_size if found.path else 0 for key, found in pending.items()}
    batches: list[list[tuple[str, Input]]] = []
    filled = _BATCH_BYTES
    for key in sorted(pending, key=sizes.__getitem__, reverse=True):
        if filled >= _BATCH_BYTES or len(batches[-1]) == _BATCH_FILES:
            batches.append([])
            filled = 0
        batches[-1].append((key, pending[key]))
        filled += sizes[key]
    return batches


def _with_progress(title: str, batches: Iterator[list[Any]], total: int) -> Iterator[Any]:
    """A bar on a terminal, and a line now and then in a log."""
    console, done, shown = Console(stderr=True), 0, time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(title, total=total)
        for batch in batches:
            yield from batch
            done += len(batch)
            progress.update(bar, completed=done)
            if not console.is_terminal and time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                print(f"{title}: {done:,} of {total:,}", file=sys.stderr, flush=True)
