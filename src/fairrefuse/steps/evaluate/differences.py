"""The shift from the training cohort, as a table and as findings."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairrefuse.assessment.composition import PEOPLE, shares_of
from fairrefuse.assessment.results import ShiftRow
from fairrefuse.assessment.shift import Shift, feature_shifts, share_shifts
from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.finding import Finding
from fairrefuse.model.stored import Model
from fairrefuse.steps.evaluate.scored import ScoredCohort

FEATURES_SHOWN = 5  # of each modality
# About 1% of new people like the training ones are flagged in each modality.
MANY_UNUSUAL = 0.05
KIND = "cohort_shift"


def describe_shift(
    model: Model, scored: ScoredCohort, training_shares: Mapping[str, float]
) -> tuple[list[ShiftRow], list[Finding]]:
    """The table has the shares of labels and groups, then each modality's most shifted features."""
    samples, people = scored.scan.samples, model.description.people
    shares = share_shifts(
        training_shares, shares_of(samples), sum(people.values()), samples["person_id"].nunique()
    )
    shown, findings = list(shares), list(_share_findings(shares))
    for name, modality in model.modalities.items():
        if name not in scored.scan.pooled:
            continue
        features, scaler = modality.input.features, modality.novelty.scaler
        shifts = feature_shifts(
            name, features, scored.means[name], samples["person_id"], scaler, people["train"]
        )
        shifts.sort(key=lambda shift: -abs(shift.standardised_difference or 0))
        shown += shifts[:FEATURES_SHOWN]
        findings += _feature_findings(name, shifts)
    findings += _unusual_findings(scored)
    if not findings:
        compared = "feature, label or group" if training_shares else "feature"
        findings.append(
            Finding(KIND, f"No {compared} differs clearly from the training cohort.", warning=False)
        )
    return [_row(shift) for shift in shown], findings


def _row(shift: Shift) -> ShiftRow:
    return ShiftRow(
        modality=shift.modality or "(people)",
        feature=shift.name if shift.modality else f"share of {shift.name}",
        training=shift.training,
        this_cohort=shift.cohort,
        standardised_difference=shift.standardised_difference,
        shifted=None if shift.standardised_difference is None else "yes" if shift.shifted else "no",
    )


def _share_findings(shares: Sequence[Shift]) -> Iterator[Finding]:
    moved = [
        f"{share.name} from {share.training:.0%} to {share.cohort:.0%}" for share in shares if share.shifted
    ]
    if moved:
        yield Finding(KIND, f"These shares moved from the training cohort to this one: {abridge(moved, 4)}.")
    groups = {
        share.name.removeprefix(PEOPLE)[2:-1]: share for share in shares if share.name.startswith(PEOPLE)
    }
    unseen = [name for name, share in groups.items() if share.training is None]
    if 0 < len(unseen) < len(groups):
        yield Finding(
            KIND, f"The model was trained on under {FEWEST_IN_A_GROUP} people of: {abridge(unseen)}."
        )


def _feature_findings(modality: str, shifts: Sequence[Shift]) -> Iterator[Finding]:
    if shifted := [shift for shift in shifts if shift.shifted]:
        most = shifted[0]
        yield Finding(
            KIND,
            f"Shifted from training by half a standard deviation or more: {len(shifted):,} of "
            f"{count(len(shifts), modality + ' feature')}. The most shifted is {most.name}, with a median of "
            f"{most.cohort:.4g} against {most.training:.4g}.",
        )


def _unusual_findings(scored: ScoredCohort) -> Iterator[Finding]:
    flags = scored.scores["unusual_modalities"].str.split()
    for name, pooled in scored.scan.pooled.items():
        unusual = np.array([name in flagged for flagged in flags])
        if unusual.sum() > 2 and (share := unusual.sum() / pooled.present.sum()) >= MANY_UNUSUAL:
            message = (
                f"The {name} of {count(int(unusual.sum()), 'sample')} ({share:.0%}) is unlike any in "
                "training. Check the units, the device and the extractor."
            )
            yield Finding(KIND, message, samples=tuple(scored.scores["sample_id"][unusual]))
