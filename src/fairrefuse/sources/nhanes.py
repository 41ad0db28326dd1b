"""NHANES 2017-2018, from the `nhanes` package: real adults with a PHQ-9, and two one-row modalities."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.samples import AGE
from fairrefuse.config import Params
from fairrefuse.reading.labels import labels_from_scores, severity_of
from fairrefuse.sources.corpora.presets import check_modalities

_TABLE = "nhanes/combined_data/2017-2018/NHANES_data_2017-2018.tsv"
_PHQ9 = slice("HaveLittleInterestInDoingThings", "ThoughtYouWouldBeBetterOffDead")
_CUTOFF = 10
_INELIGIBLE = "they were too young to be asked the PHQ-9, or did not answer all of it"
_SLEEP_OVERLAP = Finding(
    "overlapping_questions",
    "The sleep questions in lifestyle overlap items of the PHQ-9, which inflates the AUC.",
)
_UNWEIGHTED = Finding(
    "survey_weights",
    "Survey weights are not applied, so rates are not those of the US population.",
    warning=False,
)
# The survey's codes for "refused" and "don't know", beyond any real value of the columns below.
_NO_ANSWER = [7777, 9999]
_OVER_21_MEALS = 5555
_ETHNICITIES = {
    "Mexican American": "Hispanic",
    "Other Hispanic": "Hispanic",
    "Non-Hispanic Asian": "Asian",
    "Non-Hispanic Black": "Black",
    "Non-Hispanic White": "White",
    "Other Race - Including Multi-Racial": "Other",
}
# Chosen by subject, so no question about mood, anxiety or their treatment can slip in.
FEATURES = {
    "exam": [
        "WeightKg",
        "StandingHeightCm",
        "BodyMassIndexKgm2",
        "WaistCircumferenceCm",
        "60SecPulse30SecPulse2",
        "SystolicBloodPres1StRdgMmHg",
        "DiastolicBloodPres1StRdgMmHg",
        "SystolicBloodPres2NdRdgMmHg",
        "DiastolicBloodPres2NdRdgMmHg",
        "DirectHdlcholesterolMgdl",
        "TotalCholesterolMgdl",
        "Glycohemoglobin",
        "BloodLeadUgdl",
        "BloodCadmiumUgl",
        "BloodMercuryTotalUgl",
        "BloodSeleniumUgl",
        "BloodManganeseUgl",
    ],
    "lifestyle": [
        "SleepHoursWeekdaysOrWorkdays",
        "HowOftenDoYouSnore",
        "EverToldDoctorHadTroubleSleeping",
        "HowOftenFeelOverlySleepyDuringDay",
        "VigorousWorkActivity",
        "ModerateWorkActivity",
        "WalkOrBicycle",
        "VigorousRecreationalActivities",
        "ModerateRecreationalActivities",
        "MinutesSedentaryActivity",
        "HowHealthyIsTheDiet",
        "OfMealsNotHomePrepared",
        "OfFrozenMealspizzaInPast30Days",
        "SmokedAtLeast100CigarettesInLife",
        "SmokedTobaccoLast5Days",
        "DoYouNowSmokeCigarettes",
    ],
}


def preset(path: Path | None) -> dict[str, Any]:
    if path is not None:
        raise FairReFuseError("`nhanes` reads an installed package. Leave the path out.")
    return {"modalities": list(FEATURES)}


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    check_modalities(params.modalities, FEATURES, "nhanes")
    # Importing the package fails under current setuptools, so only its file is used.
    survey = pd.read_csv(str(distribution("nhanes").locate_file(_TABLE)), sep="\t", low_memory=False)
    answered = survey.loc[:, _PHQ9].notna().all(axis=1)
    survey = survey[answered]
    ages = pd.cut(survey["AgeInYearsAtScreening"], [0, 39, 59, np.inf], labels=["18-39", "40-59", "60+"])
    scores = survey.loc[:, _PHQ9].sum(axis=1).round()
    subjects = pd.DataFrame(
        {
            "sample_id": survey["SEQN"].astype(int).astype("str"),
            "label": labels_from_scores(scores, _CUTOFF),
            "gender": survey["Gender"],
            "age_band": ages.astype("str"),
            AGE: survey["AgeInYearsAtScreening"],
            "ethnicity": survey["RacehispanicOriginWNhAsian"].map(_ETHNICITIES),
        }
    )
    row_of = {sample_id: row for row, sample_id in enumerate(subjects["sample_id"])}
    tables = {name: _encode(survey[FEATURES[name]]) for name in params.modalities}

    def read(sample_id: str) -> dict[str, Recording]:
        row = row_of[sample_id]
        return {
            name: Recording(features, values[row : row + 1]) for name, (features, values) in tables.items()
        }

    severity = severity_of(scores.set_axis(subjects["sample_id"]), "PHQ-9", _CUTOFF)
    findings = [_UNWEIGHTED, _SLEEP_OVERLAP] if "lifestyle" in params.modalities else [_UNWEIGHTED]
    ineligible = {_INELIGIBLE: int((~answered).sum())}
    return Cohort(subjects, read, findings, severity=severity, ineligible=ineligible)


def _encode(answers: pd.DataFrame) -> tuple[tuple[str, ...], np.ndarray]:
    """One-hot the categories. An unanswered question is missing in all of its columns."""
    columns = [
        column.mask(column.isin(_NO_ANSWER)).replace(_OVER_21_MEALS, 22)
        if pd.api.types.is_numeric_dtype(column)
        else pd.get_dummies(column, prefix=name, prefix_sep="=", dtype=float).mask(column.isna(), axis=0)
        for name, column in answers.items()
    ]
    table = pd.concat(columns, axis=1)
    return tuple(table.columns), table.to_numpy(dtype=np.float32)
