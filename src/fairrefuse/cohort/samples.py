"""A cohort's subjects into the samples table: who can be used, and their labels and groups."""

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import count
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort, Finding
from fairrefuse.cohort.exclusions import Exclusions
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.people import find_people
from fairrefuse.cohort.splits import SIDES, uses_official_split
from fairrefuse.config import Params
from fairrefuse.reading.attributes import read_groups


def build_samples(cohort: Cohort, params: Params) -> pd.DataFrame:
    """`sample_id`, `person_id`, `label`, `group`, the attributes, and the source's `split` if it has one."""
    subjects, source = cohort.subjects, params.data.source
    if not subjects["label"].dropna().isin([0, 1]).all():
        raise FairReFuseError(f"The source {source} gives labels other than 0, 1 and missing. Convert them.")
    if "split" in subjects and not subjects["split"].isin(SIDES).all():
        raise FairReFuseError(
            f"The source {source} gives splits other than {', '.join(SIDES)}. Convert them."
        )
    account = Account(cohort.account[0].source if cohort.account else source, cohort.account, cohort.findings)
    attributes = read_groups(subjects, params, account)
    columns = {
        "sample_id": subjects["sample_id"],
        "person_id": person_ids(subjects),
        "label": subjects["label"].astype("Int8"),
        "group": attributes[params.data.attribute],
    }
    official = {"split": subjects["split"].astype("str")} if "split" in subjects else {}
    if cohort.severity is not None:
        columns["severity"] = subjects["sample_id"].map(cohort.severity.scores).astype(float)
    samples = pd.DataFrame(columns | attributes | official)
    return samples.assign(person_id=find_people(samples, subjects, params, account))


def person_ids(subjects: pd.DataFrame) -> pd.Series:
    """A sample without a person is its own. `P01` and `p01` are one person, and stay in one split."""
    if "person_id" not in subjects:
        return subjects["sample_id"]
    people = subjects["person_id"].astype("str").fillna(subjects["sample_id"])
    return people.groupby(people.map(loose_id)).transform("min")


def usable_samples(samples: pd.DataFrame, folds: int, exclusions: Exclusions) -> pd.DataFrame:
    """Leave out what has no label to learn from, or would put a person on both sides of the source's split.

    A person's most held-out samples stay, so an official test set keeps exactly its members.
    """
    unlabelled = samples["label"].isna()
    leaking = pd.Series(False, index=samples.index)
    if uses_official_split(samples, folds):
        unlabelled &= samples["split"] != "test"
        side = samples["split"].map(SIDES.index)
        leaking = side < side.mask(unlabelled).groupby(samples["person_id"]).transform("max")
    for sample_id in samples["sample_id"][unlabelled]:
        exclusions.add(sample_id, "no_label")
    for sample_id in samples["sample_id"][leaking & ~unlabelled]:
        exclusions.add(sample_id, "both_sides")
    return samples[~unlabelled & ~leaking]


def sample_findings(samples: pd.DataFrame, attribute: str) -> list[Finding]:
    findings = []
    if unknown := tuple(samples["sample_id"][samples["group"].isna()]):
        message = (
            f"Kept, but outside the group ratios, as {attribute} is unknown: {count(len(unknown), 'sample')}."
        )
        findings.append(Finding("unknown_group", message, samples=unknown))
    if withheld := tuple(samples["sample_id"][samples["label"].isna()]):
        message = (
            f"Predicted but not scored, as the test label is withheld: {count(len(withheld), 'sample')}."
        )
        findings.append(Finding("withheld_labels", message, samples=withheld))
    if mixed := tuple(samples["sample_id"][samples.groupby("person_id")["group"].transform("nunique") > 1]):
        message = f"One person's samples differ in {attribute}: {count(len(mixed), 'sample')}."
        findings.append(Finding("mixed_groups", message, samples=mixed))
    if alone := tuple(samples["sample_id"][samples.groupby("group")["person_id"].transform("nunique") == 1]):
        message = f"Some values of {attribute} belong to one person only. Check them for typing errors."
        findings.append(Finding("lone_group", message, samples=alone))
    if samples["group"].nunique() < 2:
        findings.append(Finding("one_group", f"Everyone has the same {attribute}, so no ratio can be given."))
    return findings
