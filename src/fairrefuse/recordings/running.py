"""Running one extractor over inputs. This is the part that workers execute."""

import importlib
import importlib.metadata
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.library import PACKAGE, digest
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.stream import validated
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.decoding import MediaError
from fairrefuse.recordings.inputs import Input
from fairrefuse.recordings.media import Media
from fairrefuse.recordings.turns import Turn

_TRANSCRIBER = "fairrefuse.recordings.extractors._whisper"
_SHARED_CODE = ("averaging", "decoding", "levels", "media", "running", "turns")
# These choose the input, which has its own digest.
_NOT_IN_DIGEST = {"folder", "segments", "speaker", "participants", "stretches"}
# Models and thread limits belong to the process, and a Dask worker may have threads.
_ONE_BATCH_A_PROCESS = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """One input's features or words. If there are none, `error` continues a sentence that names the input."""

    recording: Recording | None = None
    turns: tuple[Turn, ...] = ()
    quality: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class Step:
    """An extractor with its settings or, with `transcribe`, the speech recogniser that comes before it."""

    settings: ExtractSettings
    parameters: dict[str, Any]
    transcribe: bool = False

    def module(self) -> ModuleType:
        if self.transcribe:
            return importlib.import_module(_TRANSCRIBER)
        return registry.load("extractors", self.settings.extractor, self.parameters)

    def versions(self) -> list[str]:
        """Of the libraries that it needs. A missing one is refused with the command that installs it."""
        module, found = self.module(), []
        for library in ("av", *getattr(module, "LIBRARIES", ())):
            try:
                found.append(f"{library} {importlib.metadata.version(library)}")
            except importlib.metadata.PackageNotFoundError:
                extra = getattr(module, "EXTRA", None)
                package = f"fairrefuse[{extra}]" if extra else library
                raise FairReFuseError(
                    f"The {self.settings.extractor} extractor needs {library}. "
                    f"Run `pip install '{package}'`, or remove its modality from `modalities`."
                ) from None
        return found

    def digest(self) -> str:
        """Of everything but the input that the outcome depends on."""
        folder = PACKAGE / "recordings"
        code = [folder / f"{name}.py" for name in _SHARED_CODE]
        code += sorted(folder.glob("extractors/_*.py"))
        if self.transcribe:
            own = self.settings.model_dump_json(
                include={"channel", "track", "transcriber_revision", "language"}
            )
            return digest([*code, folder / "extractors/voice.py"], own, *self.versions())
        own = self.settings.model_dump_json(exclude=_NOT_IN_DIGEST)
        code.append(registry.locate("extractors", self.settings.extractor))
        return digest(code, own, repr(sorted(self.parameters.items())), *self.versions())


def run_batch(
    step: Step, expected: str, batch: Sequence[tuple[str, Input]], _threads: int
) -> list[tuple[str, Outcome]]:
    """The outcome under each input's key. Everything runs on one thread, so that the bytes never vary."""
    if step.digest() != expected:
        raise FairReFuseError(
            "A worker has other extraction code or libraries than this study. "
            "Start the workers in the study's folder and environment."
        )
    with _ONE_BATCH_A_PROCESS, threadpool_limits(1):
        return [(key, _run(step, found)) for key, found in batch]


def _run(step: Step, found: Input) -> Outcome:
    if found.path and not found.path.exists():
        raise FairReFuseError(f"A worker cannot see {found.path}. Workers must share the recordings' folder.")
    media = Media(
        found.path,
        step.settings.channel,
        found.segments,
        found.turns,
        track=step.settings.track,
        stretch=found.stretch,
    )
    try:
        if step.transcribe:
            turns = tuple(step.module().transcribe(media, step.settings))
            return Outcome(turns=turns, quality=media.quality())
        with np.errstate(all="ignore"):
            made = step.module().extract(media, step.settings)
        if recording := validated(
            made, f"What the {step.settings.extractor} extractor made of {found.where}"
        ):
            return Outcome(recording, quality=media.quality())
        raise MediaError("gave no usable frame. Check it.")
    except MediaError as error:
        return Outcome(quality=media.quality(), error=str(error))
