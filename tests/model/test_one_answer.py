"""A person's score is the same from files and from data frames, whoever else is scored."""

import numpy as np
import pandas as pd
import pytest

from fairrefuse import FairReFuseClassifier
from fairrefuse.steps.predict import predict_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PEOPLE = 60


def messy_cohort(seed):
    """Words, missing codes, gaps, ids, shuffled rows, and dates whose order few people settle."""
    random = np.random.default_rng(seed)
    ids, labels = [f"p{number:02d}" for number in range(PEOPLE)], np.arange(PEOPLE) % 2
    survey = pd.DataFrame(
        {
            "participant_id": ids,
            "sleep": np.where(random.random(PEOPLE) < 0.15, -99, random.normal(7 - labels).round(1)),
            "diet": random.choice(["vegan", "Vegan", "mixed", "fish"], PEOPLE),
            "smokes": random.choice(["yes", "no", None], PEOPLE),
            "waist": np.where(random.random(PEOPLE) < 0.1, np.nan, random.normal(90, 9, PEOPLE).round(1)),
        },
        index=ids,
    )
    watch = {}
    for sample_id, label in zip(ids, labels, strict=True):
        days = pd.date_range(f"2024-03-{random.integers(1, 12):02d}", periods=random.integers(6, 15))
        values = random.normal(50 - 3 * label, 10, (len(days), 2)).round(2)
        frames = pd.DataFrame(values, columns=["steps", "pulse"]).assign(date=days.strftime("%d/%m/%Y"))
        watch[sample_id] = frames.sample(frac=1, random_state=seed) if random.random() < 0.9 else None
    return survey, watch, labels, random.choice(["F", "male"], PEOPLE)


def as_features(survey, watch, ids):
    return {"survey": survey.loc[ids], "watch": [watch[sample_id] for sample_id in ids]}


def as_files(survey, watch, ids, folder, *, file_each):
    folder.mkdir()
    survey.loc[ids].iloc[:, ::-1].to_csv(folder / "survey.csv", index_label="sample_id", sep=";")
    own = {sample_id: watch[sample_id] for sample_id in ids if watch[sample_id] is not None}
    if own and file_each:
        (folder / "watch").mkdir()
        for sample_id, frames in own.items():
            frames.to_csv(folder / f"watch/{sample_id}.csv", index=False)
    elif own:
        pd.concat(own, names=["sample_id"]).droplevel(1).to_csv(folder / "watch.csv")
    return folder


@pytest.mark.parametrize("seed", range(2))
def test_files_frames_and_subsets_agree(seed, tmp_path):
    survey, watch, labels, genders = messy_cohort(seed)
    settings = {"epochs": 1, "train": {"cross_fit": False}}
    classifier = FairReFuseClassifier(settings=settings)
    classifier.fit(as_features(survey, watch, survey.index), labels, sensitive_features=genders)
    classifier.save(tmp_path / "model")
    assert classifier.model_.plan.modalities["survey"].missing == {"sleep": [-99]}

    survey, watch, _, _ = messy_cohort(seed + 10)
    whole = classifier.predict_table(as_features(survey, watch, survey.index))["score"]
    assert whole.nunique() > PEOPLE / 2
    random = np.random.default_rng(seed)
    for number, size in enumerate([PEOPLE, 20, 5, 2, 1, 1, 1, 1]):
        ids = list(random.choice(survey.index, size, replace=False))
        from_frames = classifier.predict_table(as_features(survey, watch, ids))["score"]
        np.testing.assert_allclose(from_frames, whole[ids], atol=1e-5)
        for file_each in (False, True):
            folder = as_files(survey, watch, ids, tmp_path / f"{number}{file_each}", file_each=file_each)
            from_files = predict_files(tmp_path / "model", folder).set_index("sample_id")["score"]
            np.testing.assert_allclose(from_files[ids], whole[ids], atol=1e-5)
