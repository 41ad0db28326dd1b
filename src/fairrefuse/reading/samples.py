"""A source's subjects into the samples table: each sample's person, label and groups."""

from collections.abc import Collection

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.samples import AGE, TIME_COLUMNS
from fairrefuse.cohort.splits import SIDES
from fairrefuse.config import Params
from fairrefuse.reading.attributes import read_ages, read_groups, warn_of_absent_columns
from fairrefuse.reading.people import find_people


def build_samples(cohort: Cohort, params: Params) -> pd.DataFrame:
    """`sample_id`, `person_id`, `label`, `group`, the attributes, and the source's `split` if it has one."""
    subjects, source = cohort.subjects, params.data.source
    if not subjects["label"].dropna().isin([0, 1]).all():
        raise FairReFuseError(f"The source {source} gives labels other than 0, 1 and missing. Convert them.")
    if "split" in subjects and not subjects["split"].isin(SIDES).all():
        raise FairReFuseError(
            f"The source {source} gives splits other than {', '.join(SIDES)}. Convert them."
        )
    account = Account.resumed(cohort.findings, source)
    if not cohort.new_people:
        warn_of_absent_columns(subjects, params.reading, account)
    attributes = read_groups(subjects, params, account)
    if not cohort.new_people:
        _require_attributes(params.report.attributes or (), attributes)
    columns = {
        "sample_id": subjects["sample_id"],
        "person_id": person_ids(subjects),
        "label": subjects["label"].astype("Int8"),
        "group": attributes[params.data.attribute],
    }
    official = {"split": subjects["split"].astype("str")} if "split" in subjects else {}
    if cohort.severity is not None:
        columns["severity"] = subjects["sample_id"].map(cohort.severity.scores).astype(float)
    if (ages := read_ages(subjects, params)) is not None:
        columns[AGE] = ages
    samples = pd.DataFrame(columns | attributes | official)
    times = {name: subjects[name] for name in TIME_COLUMNS if name in subjects}
    return samples.assign(person_id=find_people(samples, subjects, params, account), **times)


def _require_attributes(wanted: Collection[str], attributes: Collection[str]) -> None:
    """The report is the last stage, and should not be the first to find a mistyped name."""
    if absent := [name for name in wanted if name not in attributes and f"{name}_column" not in attributes]:
        raise FairReFuseError(
            f"`report.attributes` names {abridge(absent)}, but the cohort has {abridge(attributes)}."
        )


def person_ids(subjects: pd.DataFrame) -> pd.Series:
    """A sample without a person is its own. `P01` and `p01` are one person, and stay in one split."""
    if "person_id" not in subjects:
        return subjects["sample_id"]
    people = subjects["person_id"].astype("str").fillna(subjects["sample_id"])
    return people.groupby(people.map(loose_id)).transform("min")
