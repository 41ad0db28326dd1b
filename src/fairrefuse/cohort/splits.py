"""Splits by person, stratified by label and group. They depend on one seed, never on row order."""

import hashlib

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.samples import attributes_of

SIDES = ("train", "validation", "test")
TRAIN_PARTS = 4
VALIDATION_PART = 0
TEST_PART = -1
MOST_SITES = 50


def uses_official_split(samples: pd.DataFrame, cross_validated: bool) -> bool:
    """Whether the source has a split of its own, and no folds replace it."""
    return not cross_validated and has_official_split(samples)


def has_official_split(samples: pd.DataFrame) -> bool:
    return "split" in samples and bool((samples["split"] != "train").any())


def make_splits(
    samples: pd.DataFrame, *, folds: int, seed: int, by: str | None = None, partitions: int = 1
) -> pd.DataFrame:
    """`fold`, `sample_id`, `person_id`, `split` and `part`, with every sample once in each fold.

    `samples` has `sample_id`, `person_id`, `label` and `group`, and perhaps the source's `split`.
    If `by` names a column, each of its values is the test set of one fold, whatever `folds` is.
    Each further partition into `folds` adds a column `part_1`, `part_2` and so on: see `partitions_of`.
    """
    samples = samples.reset_index(drop=True)
    further = range(1, partitions if folds and by is None else 1)
    return _partition(samples, folds, str(seed), by).assign(
        **{f"part_{draw}": _partition(samples, folds, f"{seed}.{draw}", None)["part"] for draw in further}
    )


def partitions_of(splits: pd.DataFrame) -> list[pd.DataFrame]:
    """One table for each draw of the folds, each with its own `split` and `part`."""
    further = splits.filter(regex=r"^part_\d+$")
    first = splits.drop(columns=further.columns)
    return [first, *(first.assign(part=part, split=_sides(part.to_numpy())) for _, part in further.items())]


def _partition(samples: pd.DataFrame, folds: int, seed: str, by: str | None) -> pd.DataFrame:
    if by is not None:
        test_fold, sites = _sites(samples, by)
        titles = [f" without {by} {site!r}" for site in sites]
    elif uses_official_split(samples, folds > 0):
        return _fold(samples, 0, _official_parts(samples, seed))
    else:
        if folds > (people := samples["person_id"].nunique()):
            raise FairReFuseError(f"`folds` is {folds}, but there are only {people} people. Use fewer folds.")
        test_fold = _stratify(samples, folds or 5, f"{seed}/test").to_numpy()
        titles = [f" of fold {fold}" if fold else "" for fold in range(folds or 1)]
    tables = [
        _fold(samples, fold, _train_and_validation_parts(samples[test_fold != fold], f"{seed}/{fold}"), title)
        for fold, title in enumerate(titles)
    ]
    return pd.concat(tables, ignore_index=True)


def split_as_marked(samples: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """The table of `make_splits` where `split` marks the test samples, whose people may also train."""
    samples = samples.reset_index(drop=True)
    return _fold(samples, 0, _train_and_validation_parts(samples[samples["split"] != "test"], f"{seed}/0"))


def split_without_test(samples: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """The table of `make_splits` for fitting on everyone: a fifth of the people validate, the rest train."""
    samples = samples.reset_index(drop=True)
    return _fold(samples, 0, _train_and_validation_parts(samples, f"{seed}/0"))


def no_splits(samples: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """The table of `make_splits` without rows, for people whom a trained model only scores."""
    return samples[["sample_id", "person_id"]][:0].assign(fold=0, split="test", part=TEST_PART)


def _sites(samples: pd.DataFrame, by: str) -> tuple[np.ndarray, pd.Index]:
    """Each sample's fold, and the sites in the order of their folds."""
    columns = attributes_of(samples)
    if (column := find_column(columns, by)) is None:
        raise FairReFuseError(
            f"`fold_by` is {by!r}, but the people's columns are: {abridge(columns) or 'none'}. Name one."
        )
    site = samples[column]
    if site.isna().any():
        raise FairReFuseError(
            f"`fold_by` names `{column}`, which is unknown for {abridge(samples['sample_id'][site.isna()])}. "
            "Fill it in. People of no known site can share one, such as `other`."
        )
    if not 2 <= site.nunique() <= MOST_SITES:
        raise FairReFuseError(
            f"`fold_by` needs a column with 2 to {MOST_SITES} values, and `{column}` has {site.nunique():,}. "
            "Name another, or set it to null."
        )
    sites_of_person = site.groupby(samples["person_id"]).nunique()
    if len(moved := sites_of_person.index[sites_of_person > 1]):
        raise FairReFuseError(
            f"`fold_by` names `{column}`, but these people have several, and would be on both sides of a "
            f"split: {abridge(moved)}. Give each person one."
        )
    return site.factorize(sort=True)


def _official_parts(samples: pd.DataFrame, seed: str) -> pd.Series:
    if (samples.groupby("person_id")["split"].nunique() > 1).any():
        raise FairReFuseError("The split has a person on both sides. Give each person one split.")
    train, validation = (samples[samples["split"] == side] for side in SIDES[:2])
    if validation.empty:
        return _train_and_validation_parts(train, f"{seed}/0")
    parts = 1 + _stratify(train, TRAIN_PARTS, f"{seed}/0")
    return pd.concat([parts, pd.Series(VALIDATION_PART, index=validation.index)])


def _train_and_validation_parts(samples: pd.DataFrame, salt: str) -> pd.Series:
    """Among a dozen people, a fifth may lack a label. Someone who has it then joins the validation set."""
    parts = _stratify(samples, 1 + TRAIN_PARTS, salt)
    for label in (0, 1):
        having = samples["label"].eq(label).fillna(False)
        if not (having & (parts == VALIDATION_PART)).any() and samples["person_id"][having].nunique() > 1:
            first = samples["person_id"][having & (parts == parts[having].min())].min()
            parts = parts.mask(samples["person_id"] == first, VALIDATION_PART)
    return parts


def _sides(part: np.ndarray) -> np.ndarray:
    return np.select([part == TEST_PART, part == VALIDATION_PART], ["test", "validation"], "train")


def _stratify(samples: pd.DataFrame, parts: int, salt: str) -> pd.Series:
    """Sort people by label, group and a seeded hash, and assign them to the parts in turn.

    Every part then gets its share, to within one person, of everyone, of each label and of each stratum.
    """
    people = samples.groupby("person_id").agg(label=("label", "mean"), group=("group", "min"))
    people["label"] = people["label"] >= 0.5
    people["hash"] = [hashlib.sha256(f"{salt}/{person}".encode()).digest() for person in people.index]
    order = people.sort_values(["label", "group", "hash"], ascending=[False, True, True]).index
    return samples["person_id"].map(pd.Series(np.arange(len(order)) % parts, index=order)).astype(int)


def _fold(samples: pd.DataFrame, fold: int, parts: pd.Series, title: str = "") -> pd.DataFrame:
    """Samples without a part are the test set."""
    part = parts.reindex(samples.index, fill_value=TEST_PART).to_numpy(dtype=np.int64)
    split = _sides(part)
    for side in SIDES[:2]:
        labels = samples["label"][split == side]
        if labels.nunique() < 2:
            raise FairReFuseError(
                f"The {side} set{title} has {labels.sum()} positive and "
                f"{(labels == 0).sum()} negative samples, and needs both. Of all {len(samples)} "
                f"usable samples, {samples['label'].sum()} are positive. "
                "Check the labels, add people, or change the split."
            )
    table = samples.assign(fold=fold, split=split, part=part)
    return table[["fold", "sample_id", "person_id", "split", "part"]]
