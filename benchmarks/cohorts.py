"""The cohorts of benchmarks/plus.py. Each is ingested once, and a draw is one more way to split it.

They are kept in .fairrefuse/benchmarks. Delete that folder to start again.
"""

import shutil
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.steps.extract import extract
from fairrefuse.steps.ingest import ingest
from fairrefuse.study.use import use_source

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / paths.LOCAL / "benchmarks"
FOLDS = 5
# The planted link keeps every sad clip of a woman and every other clip of a man, and this share of the rest.
PLANTED_SHARE = 0.4
# Cut at random, a survey would leave four positive people in sixty.
FEWEST_CASES = 12
MOST_TESTED = 2500
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SCORED = {"label_column": "phq9", "cutoff": 10}

Split = tuple[np.ndarray, np.ndarray]  # the rows of the samples table that are fitted, and those tested


@dataclass(frozen=True)
class Cohort:
    name: str
    # Lays the cohort out in the folder that it is given, and returns its reading settings. None: a source.
    write_table: Callable[[Path], dict[str, Any]] | None = None
    planted: bool = False
    people: int | None = None  # how many are fitted. None: everyone, in folds

    @property
    def title(self) -> str:
        return self.name + ", planted" * self.planted + f", {self.people} people" * bool(self.people)

    def ingested(self) -> Path:
        """The whole cohort's study, as `fairrefuse use` and ingest leave it."""
        study, table = CACHE / self.name, CACHE / f"{self.name}-table"
        if (study / paths.FINDINGS).exists():
            return study
        study.mkdir(parents=True, exist_ok=True)
        with chdir(study):
            shutil.copy(ROOT / paths.PARAMS, paths.PARAMS)
            if self.write_table:
                table.mkdir(exist_ok=True)
                params = use_source("table", table, reading=self.write_table(table))
            else:
                params = use_source(self.name, None)
            for modality in params.extract:
                extract(modality, params)
            ingest(params)
        return study

    def splits(self, draw: int) -> list[Split]:
        """Five folds by person; or, for a cut cohort, one draw of people that is tested on the others."""
        samples, random = read_table(self.ingested() / paths.SAMPLES), np.random.default_rng(draw)
        labels = samples["label"].to_numpy(int)
        rows = np.arange(len(samples))
        if self.planted:
            goes_with_sex = (samples["group"] == "female") == (labels == 1)
            rows = rows[goes_with_sex | (random.random(len(rows)) < PLANTED_SHARE)]
        people = samples["person_id"].to_numpy(str)[rows]
        if not self.people:
            strata = 2 * samples["group"].factorize(sort=True)[0] + labels
            folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=draw)
            return [
                (rows[fitted], rows[tested]) for fitted, tested in folds.split(rows, strata[rows], people)
            ]
        chosen = np.isin(people, _choose(pd.Series(labels[rows]).groupby(people).mean(), self.people, random))
        return [(rows[chosen], np.sort(random.permutation(rows[~chosen])[:MOST_TESTED]))]


def _choose(labels: pd.Series, people: int, random: np.random.Generator) -> pd.Index:
    """People at the cohort's own prevalence, but with enough cases. `labels` has each person's mean."""
    labels = labels.iloc[random.permutation(len(labels))]
    if not labels.isin([0, 1]).all():
        return labels.index[:people]
    cases = max(round(labels.mean() * people), FEWEST_CASES)
    return labels.index[labels == 1][:cases].append(labels.index[labels == 0][: people - cases])


def nhanes_2005(folder: Path, table: Path) -> dict[str, Any]:
    """`folder` is in the `table` layout."""
    shutil.copytree(folder, table, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return {}


def nhanes_2005_scores(folder: Path, scores: Path, table: Path) -> dict[str, Any]:
    """`scores` has a subjects.csv with the PHQ-9's total, `phq9`, in place of the label."""
    nhanes_2005(folder, table)
    shutil.copyfile(scores / "subjects.csv", table / "subjects.csv")
    return SCORED


def nhanes_2011(folder: Path, table: Path) -> dict[str, Any]:
    """`folder` has CDC's files as CSV: DEMO_G, DPQ_G, BMX_G, CBC_G, PAQ_G and SLQ_G."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(next(folder.rglob(f"{name}_G.csv")), index_col="SEQN").rename_axis("sample_id")

    items = read("DPQ").iloc[:, :9].round()
    totals = items.where(items <= 3).dropna().sum(axis=1).astype(int)
    gender = read("DEMO")["RIAGENDR"].map({1: "male", 2: "female"})
    pd.DataFrame({"phq9": totals, "gender": gender[totals.index]}).to_csv(table / "subjects.csv")
    for name in ("BMX", "CBC", "PAQ", "SLQ"):
        read(name).reindex(totals.index).dropna(axis=1, how="all").to_csv(table / f"{name.lower()}.csv")
    return SCORED


def writing(folder: Path, table: Path) -> dict[str, Any]:
    """`folder` has `dep_wor_data` of the R package topics, as CSV. Each answer gets one embedding."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    answers = pd.read_csv(folder / "dep_wor_data.csv").rename_axis("sample_id")
    subjects = {"phq9": answers["PHQ9tot"], "gender": answers["Gender"].map({0: "code 0", 1: "code 1"})}
    pd.DataFrame(subjects).to_csv(table / "subjects.csv")
    if not (table / "text.csv").exists():
        tokenizer, model = AutoTokenizer.from_pretrained(TEXT_MODEL), AutoModel.from_pretrained(TEXT_MODEL)
        texts = answers["Deptext"].fillna("")
        tokens = (tokenizer(text, truncation=True, max_length=256, return_tensors="pt") for text in texts)
        with torch.no_grad():
            means = torch.cat([model(**text).last_hidden_state.mean(dim=1) for text in tokens])
        embeddings = torch.nn.functional.normalize(means).numpy()
        pd.DataFrame(embeddings, answers.index).add_prefix("t").to_csv(table / "text.csv")
    return SCORED


def voices(crema_d: Path, table: Path) -> dict[str, Any]:
    """`crema_d` has clips.csv (`clip`, `person`, `sex`, `sad`), and a file for each clip in audio/."""
    shutil.copytree(crema_d / "audio", table / "voice", copy_function=shutil.copyfile, dirs_exist_ok=True)
    names = {"clip": "sample_id", "person": "person_id", "sad": "label", "sex": "gender"}
    clips = pd.read_csv(crema_d / "clips.csv", usecols=list(names))
    clips.rename(columns=names).to_csv(table / "subjects.csv", index=False)
    return {}
