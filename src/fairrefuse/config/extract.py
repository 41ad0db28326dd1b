"""An entry of the `extract` block: how one modality is made from recordings or transcripts."""

from typing import Annotated

from pydantic import Field

from fairrefuse.config.types import Amount, Count, Name, Natural, Settings


class ExtractSettings(Settings):
    extractor: Name = "voice"
    """voice, speech_embedding, egemaps, face, text, turns or a plugin."""
    folder: str | None = None
    """Where the files are, within `data.path`. `null`: the modality's name."""
    rate: Annotated[Amount, Field(ge=0.001, le=100)] = 1.0
    """Frames a second, each a mean over its step. `init` writes 10, 5, 2 or 1, so that most recordings have
    at most 300 frames."""
    channel: Count | None = None
    """The participant's sound channel, from 1. `null` averages the channels."""
    track: Count | None = None
    """The sound track to read, from 1, in files that have several."""
    segments: str | None = None
    """The table or folder, within `data.path`, that says who speaks when."""
    speaker: str | Annotated[list[str], Field(min_length=1)] | None = "participant"
    """The participant's name or names in segments and transcripts, or speaks-most. The sample's id counts
    too. `null` says that nobody else speaks."""
    participants: str | None = None
    """A table within `data.path` whose column `speaker` names the participant in each recording. It
    overrules `speaker`."""
    stretches: str | None = None
    """The table of samples, within `data.path`, if each row is a `file` from a `start` to an `end`."""
    model: str | None = None
    """A hub name or a local folder, for `speech_embedding` and `text`."""
    revision: str | None = None
    """The model's commit. `null`: the copy on this machine, or else the newest."""
    plain_pooling: bool = False
    """For `text`, leave out the model's own modules and take the tokens' mean, or the first token if
    `pooling_mode_cls_token` is set. Models in format 2 were trained so."""
    layer: Natural | None = None
    """The hidden layer of a speech model. `null`: the middle one."""
    transcriber: str | None = None
    """A Whisper model that makes the transcript for `text`."""
    transcriber_revision: str | None = None
    """That model's commit."""
    language: str | None = None
    """Whisper's language, such as en. `null` lets it guess in each window."""
