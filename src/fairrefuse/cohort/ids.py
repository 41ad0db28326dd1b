"""Sample ids: their order, and matching them between files that spell them differently."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

MEDIA = "wav|flac|mp3|m4a|ogg|opus|mp4|avi|mov|mkv|webm|jpg|jpeg|png"
_RECORDING = re.compile(rf"(?:.*[/\\])?(.+)\.(?:{MEDIA})", re.IGNORECASE)


def natural_order(sample_id: str) -> tuple[list[str], str]:
    """Sorts p2 before p10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", sample_id)], sample_id


def loose_id(sample_id: str) -> str:
    """An id's form for matching. Case is ignored, and a spreadsheet turns `007` into `7`, `7.0` or `7,0`."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?(?:[eE]\+0+)?", sample_id)
    return number[1] if number else sample_id.casefold()


def file_stem(sample_id: str) -> str:
    """`clips/p01.wav` is the recording of `p01`. Any other id stays as it is."""
    recording = _RECORDING.fullmatch(sample_id)
    return recording[1] if recording else sample_id


def among(sample_ids: pd.Series, wanted: pd.Series) -> np.ndarray:
    """Which ids are wanted. pandas' `isin` converts the wanted texts one at a time."""
    return pd.Index(wanted.unique()).get_indexer(sample_ids) >= 0


def match_ids(found: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each found id to the known id that it equals or, failing that, the only one that it resembles."""
    exact = set(known)
    alike = defaultdict(list)
    for sample_id in exact:
        alike[loose_id(file_stem(sample_id))].append(sample_id)
    matches = {sample_id: sample_id for sample_id in found}
    taken = exact & matches.keys()
    for sample_id in matches.keys() - exact:
        candidates = alike.get(loose_id(file_stem(sample_id)), [])
        if len(candidates) == 1 and candidates[0] not in taken:
            matches[sample_id] = candidates[0]
        else:
            del matches[sample_id]
    return matches
