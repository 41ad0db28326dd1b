"""The samples table: its columns, and the samples that are left out of it."""

import re
from collections.abc import Iterable

import pandas as pd

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.cohort.finding import Finding

# On the study's own clock, where labels have dates. A window holds its start, and nothing after its end.
TIME_COLUMNS = ("label_time", "window_start", "window_end")
AGE = "age_as_number"  # beside its bands, for the baseline of demographics
# Every other column is an attribute. `group` repeats the one that is trained on.
FIXED_COLUMNS = (
    "sample_id",
    "person_id",
    "label",
    "group",
    "severity",
    "split",
    AGE,
    *TIME_COLUMNS,
)
# The kinds of finding that leave a sample out.
REASONS = {
    "unreadable": "the files cannot be read",
    "no_features": "no modality has a usable frame",
    "no_label": "the label is missing",
    "both_sides": "the same person is also in the source's validation or test set",
    "no_label_time": "the label has no date",
    "crosses_split": "the window crosses the split by time",
    "only_later": "the person has no label before the split by time",
}
UNREADABLE_MODALITY = "unreadable_modality"
_MOST_EXPLAINED = 20


def attributes_of(samples: pd.DataFrame) -> list[str]:
    """The columns of a samples table that are groups of people."""
    return [column for column in samples if column not in FIXED_COLUMNS]


def leave_out(sample_id: str, reason: str, detail: str = "", *, strict: bool) -> Finding:
    """The finding that a sample is not used, for one of `REASONS`. If `strict`, an error instead."""
    if strict:
        raise FairReFuseError(
            f"Sample {sample_id} cannot be used: {detail or REASONS[reason] + '.'} "
            "With `reading.strict: false` it would be left out."
        )
    return Finding(reason, REASONS[reason], False, (sample_id,), "set_aside", detail=detail)


def keep_without(sample_id: str, modality: str, detail: str, *, strict: bool) -> Finding:
    """The finding that one modality of a sample cannot be read. If `strict`, an error instead."""
    if strict:
        raise FairReFuseError(
            f"The {modality} of {sample_id} cannot be used: {detail} "
            "With `reading.strict: false` the sample would be kept without it."
        )
    message = f"the {modality} of a sample cannot be read"
    return Finding(
        UNREADABLE_MODALITY, message, False, (sample_id,), "set_aside", detail=detail, source=modality
    )


def left_out(losses: Iterable[Finding]) -> dict[str, str]:
    """The reason for each sample that the findings leave out."""
    return {sample_id: loss.kind for loss in losses if loss.kind in REASONS for sample_id in loss.samples}


def explain_losses(losses: Iterable[Finding]) -> None:
    """Say on the terminal why files could not be read: once for each cause, with an example."""
    causes: dict[tuple[str, str], list[Finding]] = {}
    for loss in losses:
        if loss.detail:
            # Apart from paths, numbers and quoted cells, one cause gives the same words.
            causes.setdefault((loss.source, re.sub(r"\S*[/\\0-9]\S*|'[^']*'", "", loss.detail)), []).append(
                loss
            )
    for first, *others in list(causes.values())[:_MOST_EXPLAINED]:
        who = first.samples[0] + (f" and {len(others):,} more" if others else "")
        action = f"keeping {who} without {first.source}" if first.source else f"leaving out {who}"
        warn(f"{action}: {first.detail}")
