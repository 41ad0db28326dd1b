"""Which inputs are shuffled together: a modality, a feature, or a family of features."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

# Each input costs a pass of the model. Up to this many features are all shuffled alone.
MOST_ALONE = 24
ALONE_FOR_LABEL, ALONE_FOR_ATTRIBUTE = 10, 6
MOST_FAMILIES, SMALLEST_FAMILY = 8, 3


@dataclass(frozen=True)
class Input:
    """Columns of one modality that are shuffled together."""

    modality: str
    name: str | None  # None for the whole modality
    columns: tuple[int, ...]


def choose_inputs(
    features: Mapping[str, Sequence[str]],
    for_label: Mapping[str, np.ndarray],
    for_attribute: Mapping[str, np.ndarray],
) -> list[Input]:
    """Each modality, then inputs that between them hold each feature once.

    `for_label` and `for_attribute` say how strong each feature looks. The strongest stand alone.
    """
    whole = [Input(modality, None, tuple(range(len(names)))) for modality, names in features.items()]
    singles = [single for modality, names in features.items() for single in _singles(modality, names)]
    alone = singles
    if len(singles) > MOST_ALONE:
        strongest = _strongest(singles, for_label, ALONE_FOR_LABEL)
        alone = list(dict.fromkeys(strongest + _strongest(singles, for_attribute, ALONE_FOR_ATTRIBUTE)))
    return whole + alone + _families([single for single in singles if single not in alone], alone)


def _singles(modality: str, names: Sequence[str]) -> list[Input]:
    """The levels of a category, named `column=level`, are one feature."""
    columns = defaultdict(list)
    for index, name in enumerate(names):
        columns[name.partition("=")[0] or name].append(index)
    return [Input(modality, name, tuple(indices)) for name, indices in columns.items()]


def _strongest(singles: list[Input], strengths: Mapping[str, np.ndarray], count: int) -> list[Input]:
    return sorted(singles, key=lambda single: -strengths[single.modality][list(single.columns)].sum())[:count]


def _families(rest: list[Input], alone: list[Input]) -> list[Input]:
    """Features whose names start with the same letters, as mfcc1 and mfcc2. Small families are pooled."""
    by_stem: dict[tuple[str, str], list[Input]] = defaultdict(list)
    for single in rest:
        by_stem[_stem(single)].append(single)
    ordered = sorted(by_stem, key=lambda stem: -len(by_stem[stem]))
    large = (stem for stem in ordered if stem[1] and len(by_stem[stem]) >= SMALLEST_FAMILY)
    named, taken_from = set(islice(large, MOST_FAMILIES)), set(map(_stem, alone))
    families: dict[tuple[str, str], list[Input]] = defaultdict(list)
    for stem, members in by_stem.items():
        title = f"{'other ' if stem in taken_from else ''}{stem[1]}*" if stem in named else ""
        families[stem[0], title] += members
    inputs = []
    for (modality, title), members in families.items():
        columns = tuple(column for member in members for column in member.columns)
        count = f"{len(members):,} features"
        together = Input(modality, f"{title} ({count})" if title else f"the remaining {count}", columns)
        inputs += members if len(members) < SMALLEST_FAMILY else [together]
    return inputs


def _stem(single: Input) -> tuple[str, str]:
    return single.modality, re.split(r"[\W\d_]", single.name or "", maxsplit=1)[0]
