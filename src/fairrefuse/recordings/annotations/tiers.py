"""Praat's TextGrid and ELAN's EAF, in which each speaker has a tier of intervals."""

import re
from xml.etree import ElementTree

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.recordings.turns import Turn

# A forced aligner gives a speaker the tiers `Ann - words` and `Ann - phones`.
_ALIGNED = re.compile(r"(?:(.+?) - )?(words|phones)", re.IGNORECASE)
_SILENCE = re.compile(r"|sil|silent|silence|sp|<sil>|<p:>", re.IGNORECASE)


def read_textgrid(text: str, where: str) -> list[Turn]:
    """In the long or the short form. An interval without a label is silence."""
    from praatio.utilities import errors, textgrid_io

    try:
        tiers = textgrid_io.parseTextgridStr(text + "\n")["tiers"]
        intervals = [
            (tier["name"], float(start), float(end), label.strip())
            for tier in tiers
            if tier["class"] == "IntervalTier"
            for start, end, label in tier["entries"]
        ]
    except (errors.PraatioException, LookupError, TypeError, ValueError):
        raise FairReFuseError(f"{where} is not a TextGrid. In Praat, save it as a text file.") from None
    turns = []
    for tier, start, end, label in intervals:
        aligned = _ALIGNED.fullmatch(tier)
        if not _SILENCE.fullmatch(label) and not (aligned and aligned[2].lower() == "phones"):
            turns.append(Turn(label, start, end, aligned[1] if aligned else tier))
    return _in_order(turns)


def read_elan(content: bytes, where: str) -> list[Turn]:
    """The tiers without a parent; the others gloss them. A tier's participant speaks, or else its name."""
    try:
        document = ElementTree.fromstring(content)
        seconds = {
            slot.attrib["TIME_SLOT_ID"]: int(milliseconds) / 1000
            for slot in document.iter("TIME_SLOT")
            if (milliseconds := slot.get("TIME_VALUE"))
        }
        turns = [
            Turn(
                (annotation.findtext("ANNOTATION_VALUE") or "").strip(),
                seconds[annotation.attrib["TIME_SLOT_REF1"]],
                seconds[annotation.attrib["TIME_SLOT_REF2"]],
                tier.get("PARTICIPANT") or tier.attrib["TIER_ID"],
            )
            for tier in document.iter("TIER")
            if not tier.get("PARENT_REF")
            for annotation in tier.iter("ALIGNABLE_ANNOTATION")
        ]
    except (ElementTree.ParseError, LookupError, ValueError):
        raise FairReFuseError(
            f"{where} is not an ELAN file whose turns all have times. Save it again."
        ) from None
    return _in_order(turns)


def _in_order(turns: list[Turn]) -> list[Turn]:
    return sorted(turns, key=lambda turn: turn.start or 0.0)
