"""Whose each sample is, and which group they are in."""

import numpy as np
import pandas as pd
import pytest
from data.lab import N, folder, labs, subjects
from data.outputs import ingested

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.config import Params
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.samples import build_samples

MANY = np.arange(120)
PERSON = MANY // 3


def described(attribute="gender", reading=None, **columns):
    """The samples table of 120 samples, and its warnings by kind."""
    table = {"sample_id": MANY.astype(str), "gender": np.where(PERSON % 2, "f", "m")} | columns
    cohort = Cohort(pd.DataFrame(table).astype("str").assign(label=MANY % 2), dict)
    params = Params.model_validate({"data": {"attribute": attribute}, "reading": reading or {}})
    return build_samples(cohort, params), {
        found.kind: found.message for found in cohort.findings if found.warning
    }


@pytest.mark.parametrize(("column", "reading"), [("Patient ID", {}), ("who", {"person_column": "who"})])
def test_a_persons_samples_stay_on_one_side(column, reading, tmp_path):
    files = folder(subjects=subjects(**{column: N // 2}, label=N // 2 % 2))
    splits = ingested("table", files, tmp_path, reading=reading, folds=3).splits.reset_index()
    assert (
        splits.groupby(["fold", splits["sample_id"].str[1:].astype(int) // 2])["split"].nunique() == 1
    ).all()


def test_a_column_that_says_who_is_a_patient_is_not_the_person(tmp_path):
    outputs = ingested("table", folder(subjects=subjects(patient=N % 2), labs=labs(subject_id=N)), tmp_path)
    assert outputs.samples["person_id"].is_unique
    assert outputs.recordings("labs")["p0"].features == ("iron",)


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        ("H M", "h m"),
        ("hombre M mujer", "hombre m mujer"),
        ("M N", "m n"),
        ("M F X", "male female x"),
        ("M non-binary", "male non-binary"),
        ("m w d", "male female d"),
    ],
)
def test_a_letter_is_english_only_if_the_other_values_allow_it(cells, groups):
    assert normalise_groups(pd.Series(cells.split()), "sex").tolist() == groups.split()


def test_coded_groups_are_warned_of_until_they_are_named():
    codes = np.array(["1", "2.0", "9"])[PERSON % 3]
    assert "--groups gender:1=NAME,2=NAME" in described(gender=codes)[1]["coded_groups"]
    assert "codes: h, m" in described(gender=np.where(PERSON % 2, "H", "M"))[1]["coded_groups"]
    samples, warnings = described(
        gender=codes, reading={"groups": {"Gender": {1: "M", 2: "female", 9: None}}}
    )
    assert (samples["group"][:9:3].fillna("?").tolist(), warnings) == (["male", "female", "?"], {})
    assert "sexx" in described(reading={"groups": {"sexx": {1: "male"}}})[1]["unused_setting"]


def test_numbers_get_bands_and_an_impossible_age_is_unknown():
    samples, warnings = described("age", age=np.where(MANY == 119, 999, 20 + MANY // 2))
    assert samples["group"][[39, 40, 79, 80, 119]].fillna("?").tolist() == [
        "under 40",
        "40-59",
        "40-59",
        "60+",
        "?",
    ]
    assert not warnings
    assert described(age=18 + MANY // 10)[0]["age"].value_counts().to_dict() == dict.fromkeys(
        ["under 22", "22-25", "26+"], 40
    )
    samples, _ = described("bmi", {"bands": {"bmi": [18.5, 25]}}, bmi=15 + MANY / 10)
    assert samples["group"][[34, 35, 100]].tolist() == ["under 18.5", "18.5 to under 25", "25+"]


def test_counts_are_not_audited_unasked(tmp_path):
    table = subjects(days=5 + N % 4, education=1 + N % 3, arm=np.where(N % 3, "a", "b"))
    outputs = ingested("table", folder(subjects=table), tmp_path)
    assert (outputs.findings["attributes"], "days" in outputs.samples) == (
        ["education", "gender", "arm"],
        True,
    )


def test_too_many_groups_are_refused_before_training():
    with pytest.raises(FairReFuseError, match=r"has 60 values\. There can be 50 groups at most"):
        described(gender=[f"g{n // 2}" for n in MANY])


def test_a_tables_ids_are_found_by_their_values_or_by_the_persons_column(tmp_path):
    renamed = folder(labs=labs().rename(columns={"sample_id": "PatientNr"}))
    assert ingested("table", renamed, tmp_path).recordings("labs")["p0"].features == ("iron",)
    # The people's numbers are the samples' in another order.
    files = folder(
        subjects=subjects(sample_id=N, participant=23 - N), labs=pd.DataFrame({"participant": N, "iron": N})
    )
    assert ingested("table", files, tmp_path).recordings("labs")["3"].values.item() == 20
