"""Features that copy the label or the attribute."""

import re

import pandas as pd

from fairrefuse.data.checks.result import Result
from fairrefuse.data.checks.separation import by_person, separation
from fairrefuse.data.cohort import Finding
from fairrefuse.data.formats.delimited import abridge, name_key
from fairrefuse.data.scan import Scan

COPY_AUC, SIGNIFICANCE = 0.98, 0.001
# Knowing the group leaves at most this share of the errors of guessing a copy's commonest value.
COPY_ERRORS = 0.1


def find_copies(scan: Scan) -> Result:
    """Test people are not looked at."""
    samples, findings = scan.samples[scan.sides != "test"], []
    for name, pooled in scan.pooled.items():
        means = pd.DataFrame(pooled.means, columns=pooled.features).loc[samples.index]
        copies = {
            "label_copy": (
                _label_copies(means, samples),
                "predict the label almost perfectly, as its copy would",
            ),
            "label_items": (_items(means, scan), "are named for the questionnaire that gives the label"),
            "attribute_copy": (_group_copies(means, samples["group"]), "copy the attribute"),
        }
        for kind, (columns, fault) in copies.items():
            if columns:
                message = (
                    f"These {name} features {fault}: {abridge(columns, 8)}. A model can read the answer from "
                    "them. To leave them out, list them in `reading.ignore` (--ignore)."
                )
                findings.append(Finding(kind, message))
    return Result(findings)


def _label_copies(means: pd.DataFrame, samples: pd.DataFrame) -> list[str]:
    labels = samples["label"].astype(float)
    if labels.groupby(samples["person_id"]).nunique().max() == 1:
        means, labels = by_person(means, samples["person_id"]), labels.groupby(samples["person_id"]).mean()
    tests = separation(means, labels == 1)
    return _columns(tests.index[(tests["strength"] >= COPY_AUC) & (tests["p"] < SIGNIFICANCE)].tolist())


def _items(means: pd.DataFrame, scan: Scan) -> list[str]:
    if scan.cohort.severity is None or scan.cohort.severity.instrument is None:
        return []
    family = re.sub("[0-9]+$", "", name_key(scan.cohort.severity.instrument))
    return _columns([name for name in means if name_key(name).startswith(family)])


def _group_copies(means: pd.DataFrame, groups: pd.Series) -> list[str]:
    """A code that stands for one group, as pitch or height never quite does."""
    copies = []
    for name in means.columns[means.nunique().between(2, groups.nunique() + 1)]:
        pairs = pd.crosstab(means[name], groups).to_numpy()
        total = pairs.sum()
        if total < 10:
            continue
        errors = total - pairs.sum(axis=1).max()
        if errors >= 3 and total - pairs.max(axis=0).sum() <= COPY_ERRORS * errors:
            copies.append(name)
    return _columns(copies)


def _columns(features: list[str]) -> list[str]:
    """The levels of a category are one column."""
    return list(dict.fromkeys(name.partition("=")[0] for name in features))
