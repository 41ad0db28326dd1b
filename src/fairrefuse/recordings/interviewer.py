"""Keeping the interviewer out: what the user must settle about who speaks, and the options that settle it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import match_ids
from fairrefuse.recordings.decoding import lasts_longer
from fairrefuse.recordings.extraction import Extraction
from fairrefuse.recordings.inputs import Input
from fairrefuse.recordings.speakers import (
    SPEAKS_MOST,
    UnknownSpeakerError,
    likely_participant,
    misspellings,
    names_in,
)
from fairrefuse.recordings.turns import intervals

# A shorter recording is one sentence or answer, with no room for a conversation.
CLIP_SECONDS, CLIP_WORDS = 15, 50
OPTIONS = ("segments", "channel", "track", "speaker", "participants")
_NOBODY_ELSE = ("null", "none")


def speaker_findings(extractions: Mapping[str, Extraction], subjects: pd.DataFrame) -> list[Finding]:
    """The stops and overrides that concern who speaks in the subjects' recordings. Nothing is decoded."""
    listed = pd.concat([subjects[key].dropna() for key in ("sample_id", "person_id") if key in subjects])
    findings: list[Finding] = []
    for extraction in extractions.values():
        inputs, unknown = {}, {}
        for sample_id in extraction.owners or match_ids(extraction.inputs, listed.astype("str").unique()):
            try:
                inputs[sample_id] = extraction.inputs[sample_id]()
            except UnknownSpeakerError as error:
                unknown[sample_id] = error.speakers
            except FairReFuseError:
                continue  # extraction names it
        findings += [*_whole(extraction, inputs), *_unknown_speakers(extraction, inputs, unknown)]
    return _joined(findings)


def _joined(findings: list[Finding]) -> list[Finding]:
    """One stop for the modalities that share their turns, and so their fault."""
    joined: dict[tuple, Finding] = {}
    for finding in findings:
        key = (finding.kind, finding.message, finding.detail)
        if earlier := joined.get(key):
            speaker = [*earlier.settings.get("speaker", ()), *finding.settings.get("speaker", ())]
            samples = tuple(dict.fromkeys(earlier.samples + finding.samples))
            finding = replace(earlier, samples=samples, settings={"speaker": speaker} if speaker else {})
        joined[key] = finding
    return list(joined.values())


def _is_long(found: Input) -> bool:
    if found.path:
        with suppress(FairReFuseError, OSError):  # extraction names it
            return lasts_longer(found.path, CLIP_SECONDS)
    if len(times := intervals(found.turns)):
        return times.max() - times.min() > CLIP_SECONDS
    return sum(len(turn.text.split()) for turn in found.turns) > CLIP_WORDS


def _stop(extraction: Extraction, kind: str, message: str, speaker: list[str] | None, **more: Any) -> Finding:
    """A stop that `speaker` settles. With a model, whose settings are fixed, it can only be accepted."""
    entries = [] if extraction.new_people else [f"{extraction.name}={name}" for name in speaker or ()]
    return Finding(
        kind, message, consequence="stops", settings={"speaker": entries} if entries else {}, **more
    )


def _whole(extraction: Extraction, inputs: Mapping[str, Input]) -> Iterator[Finding]:
    name, settings = extraction.name, extraction.settings
    what = "transcripts" if extraction.reads == "text" else "recordings"
    if extraction.reads == "turns":
        return
    if settings.speaker is None:
        message = f"The {name} {what} are used whole: the user states that they hold no interviewer."
        yield Finding("whole_recordings", message, warning=False, overridden_by=f"extract.{name}.speaker")
        return
    if settings.channel:
        return
    if long := [key for key, found in inputs.items() if found.others is None and _is_long(found)]:
        message = (
            f"Nothing says who speaks in {name} {what} that are longer than a short clip. "
            "An interviewer in them can give the label away."
        )
        ways = {"audio": ", or their `channel` (--channel 1)", "text": ", or name each turn's speaker"}
        detail = (
            "Give the participant's `segments` (--segments NAME), which name each turn's speaker"
            f"{ways.get(extraction.reads, '')}. Only if nobody else is in them, set `speaker: null` "
            f"(--speaker null). These are keys of `extract.{name}`."
        )
        if extraction.new_people:
            detail = "The model takes them whole, so cut them to the participant's part."
        yield _stop(extraction, "whole_recordings", message, ["null"], samples=tuple(long), detail=detail)


def _unknown_speakers(
    extraction: Extraction, inputs: Mapping[str, Input], unknown: Mapping[str, Any]
) -> Iterator[Finding]:
    name, speaker = extraction.name, extraction.settings.speaker
    given = names_in(speaker)
    if unknown:
        seen = sorted({other for speakers in unknown.values() for other in speakers})
        added = likely_participant(list(unknown.values()), speaker)
        yield _stop(
            extraction,
            "unknown_speaker",
            "Some samples cannot be used, as none of their speakers is the participant by name.",
            added and [*given, *added],
            samples=tuple(unknown),
            detail=f"They name {abridge(seen, 6)}, not {' or '.join(given)}. `speaker` (--speaker) takes the "
            f"participant's names, or {SPEAKS_MOST} for whoever talks longest in each recording. "
            "`participants` (--participants) takes a table of sample_id and speaker.",
        )
    others = {other for found in inputs.values() for other in found.others or ()}
    if alike := misspellings(others, speaker):
        yield _stop(
            extraction,
            "misspelt_speaker",
            "Some turns are left out though their speaker's name is nearly the participant's.",
            [*given, *alike],
            samples=tuple(key for key, found in inputs.items() if set(alike) & (found.others or set())),
            detail=f"Correct {abridge(alike, 6)}, or add it to `speaker` (--speaker).",
        )
    if SPEAKS_MOST in given:
        message = "Whoever speaks most is taken as the participant, unless a name says who it is."
        yield Finding("speaks_most", message, warning=False, overridden_by=f"extract.{name}.speaker")


def asks_only_for_a_rule(suggested: Mapping[str, Any]) -> bool:
    """Whether all that a stop asks is which of a diariser's numbered speakers is the participant."""
    names = {entry.partition("=")[2] for entry in suggested.get("speaker", ())}
    return suggested.keys() == {"speaker"} and SPEAKS_MOST in names and "null" not in names


def chosen_settings(
    extract: Mapping[str, Mapping[str, Any]], options: Mapping[str, Any]
) -> dict[tuple[str, str], Any]:
    """By modality and key, what the `OPTIONS` among `options` set in the section `extract`.

    Each option is a list of entries. `MODALITY=VALUE` is for one modality, and a bare value for all others
    to which it can apply.
    """
    changes = {}
    for key in OPTIONS:
        by_modality: dict[str, list[str]] = {}
        for entry in options.get(key) or ():
            modality, sign, value = entry.partition("=")
            if sign and modality not in extract:
                raise FairReFuseError(f"--{key} names {modality}, which is none of {abridge(extract)}.")
            by_modality.setdefault(modality if sign else "", []).append(value if sign else entry)
        reached = [name for name, block in extract.items() if _applies(key, block)]
        if by_modality and not reached:
            raise FairReFuseError(f"--{key} applies to no modality of this data. Leave it out.")
        for name in extract:
            if values := by_modality.get(name) or (name in reached and by_modality.get("")):
                changes[name, key] = _value(key, values)
    return changes


def _applies(key: str, block: Mapping[str, Any]) -> bool:
    reads = (
        "audio"
        if block.get("transcriber")
        else registry.load("extractors", block.get("extractor", "voice")).READS
    )
    if key in ("channel", "track"):
        return reads == "audio"
    return key != "segments" or reads != "turns"


def _value(key: str, values: list[str]) -> Any:
    if values[-1].lower() in _NOBODY_ELSE:
        return None
    if key in ("channel", "track") and values[-1].isdecimal():
        return int(values[-1])
    return values if key == "speaker" and len(values) > 1 else values[-1]
