"""The split files of DAIC-WOZ and E-DAIC: who is in a split, their gender, and their PHQ-8."""

from collections.abc import Iterable, Sequence

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.cohort import Severity
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import loose_id
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import open_delimited
from fairrefuse.reading.files import File
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.instruments import PHQ_8
from fairrefuse.reading.labels import labels_from_scores, parse_labels, parse_scores, severity_of
from fairrefuse.reading.subjects import require_column, unique_ids
from fairrefuse.sources.corpora.presets import PHQ_CUTOFF

_ID = "Participant_ID"
_COLUMNS = {"score": ("PHQ8_Score", "PHQ_Score"), "flag": ("PHQ8_Binary", "PHQ_Binary")}


def read_split(copies: Sequence[File], split: str, settings: ReadingSettings) -> pd.DataFrame:
    """`sample_id`, `gender`, `split`, and the label by `score` and by `flag`. Copies must agree."""
    first, *others = (_read(file, split, settings) for file in copies)
    for file, other in zip(copies[1:], others, strict=True):
        if not other.equals(first):
            raise FairReFuseError(f"{copies[0].where} and {file.where} disagree. Move the wrong one away.")
    return first


def _read(file: File, split: str, settings: ReadingSettings) -> pd.DataFrame:
    table = open_delimited(file, [_ID], "Download it again.").text()
    id_column = require_column(table, file.where, _ID)
    table = table[table[id_column] != ""]
    ids = unique_ids(table[id_column].map(loose_id), file.where)
    if len(invalid := ids[~ids.str.isdecimal()]):
        raise FairReFuseError(
            f"{file.where}, line {invalid.index[0]}: {invalid.iloc[0]!r} is not an id. Delete the line."
        )
    score, flag = (find_column(table.columns, *names) for names in _COLUMNS.values())
    # Test labels were withheld from the challenges, so a test file may have neither column.
    if split != "test" or score or flag:
        advice = "Download it again, or change `reading.label_rule`."
        require_column(table, file.where, *_COLUMNS[settings.label_rule], advice=advice)
    genders = table[require_column(table, file.where, "Gender")]
    people = pd.DataFrame({"sample_id": ids, "split": split})
    people["gender"] = normalise_groups(genders, "gender", settings.female_code or "0")
    absent = pd.Series(dtype="Int8")
    people["severity"] = parse_scores(table[score], file.where, (0, PHQ_8.high)) if score else float("nan")
    people["score"] = labels_from_scores(people["severity"], _cutoff(settings))
    people["flag"] = parse_labels(table[flag], file.where) if flag else absent
    return people.sort_values("sample_id", ignore_index=True)


def _cutoff(settings: ReadingSettings) -> float:
    return PHQ_CUTOFF if settings.cutoff is None else settings.cutoff


def label_people(
    splits: Sequence[pd.DataFrame], recorded: Iterable[str], settings: ReadingSettings
) -> tuple[pd.DataFrame, list[Finding], Severity | None]:
    """A cohort's subjects, from its split files. `recorded` are the people who have feature files."""
    people = pd.concat(splits, ignore_index=True)
    ids = people["sample_id"]
    if len(twice := ids[ids.duplicated()]):
        raise FairReFuseError(f"More than one split file lists {abridge(twice)}. Download them again.")
    findings = []
    if disputed := tuple(ids[(people["score"] != people["flag"]).fillna(False)]):
        message = (
            f"The corpus's binary flag disagrees with a score of {_cutoff(settings):g} or more for "
            f"{len(disputed)} of {len(ids)} people. `reading.label_rule` is {settings.label_rule}."
        )
        findings.append(Finding("label_disagreement", message, samples=disputed))
    if unlisted := tuple(sorted(set(recorded) - set(ids))):
        findings.append(
            Finding("unlisted", "Some interviews are in no split file, and are not used.", samples=unlisted)
        )
    scores = people.pop("severity").set_axis(ids)
    severity = severity_of(scores, PHQ_8.name, _cutoff(settings)) if scores.notna().any() else None
    return people.assign(label=people[settings.label_rule]).drop(columns=list(_COLUMNS)), findings, severity
