"""The cohorts of benchmarks/plus.py, as studies with the settings that `fairrefuse use` gives them.

They are kept in .fairrefuse/benchmarks. Delete that folder to start again.
"""

import shutil
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.config import Params
from fairrefuse.steps.extract import extract
from fairrefuse.steps.ingest import ingest
from fairrefuse.study.use import use_source

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / paths.LOCAL / "benchmarks"
FOLDS = 5
# The planted link keeps every sad clip of a woman and every other clip of a man, and this share of the rest.
PLANTED_SHARE = 0.4
# Cut at random, a survey would leave four positive people in sixty. Small studies recruit cases.
CASE_SHARE = 1 / 3


@dataclass(frozen=True)
class Cohort:
    name: str
    source: str
    path: Path | None = None
    planted: bool = False
    people: int | None = None  # None: everyone

    @property
    def title(self) -> str:
        return self.name + ", planted" * self.planted + f", {self.people} people" * bool(self.people)

    def study(self, draw: int) -> tuple[Path, Params]:
        """An ingested study. `draw` seeds the choice of people and clips, the folds and the training."""
        folder = CACHE / f"{self.name}-{self.people or 'all'}{'-planted' * self.planted}-{draw}"
        if self.source == "simulated" and not self.people:  # as a table, it would get another encoder
            return folder, _ingested(folder, self.source, None, draw)
        table = folder.with_name(f"{folder.name}-table")
        if not (table / "subjects.csv").exists():
            self._write_table(table, np.random.default_rng(draw))
        return folder, _ingested(folder, "table", table, draw)

    def _write_table(self, table: Path, random: np.random.Generator) -> None:
        whole = CACHE / self.name
        _ingested(whole, self.source, self.path, 0)
        subjects = read_table(whole / paths.SAMPLES).drop(columns="group")
        if self.planted:
            goes_with_sex = (subjects["gender"] == "female") == (subjects["label"] == 1)
            subjects = subjects[goes_with_sex | (random.random(len(subjects)) < PLANTED_SHARE)]
        if self.people:
            subjects = subjects[subjects["person_id"].isin(_choose(subjects, self.people, random))]
        table.mkdir(exist_ok=True)
        for file in (whole / paths.FEATURES).glob("*.parquet"):
            features = read_table(file)
            features[features["sample_id"].isin(subjects["sample_id"])].to_parquet(
                table / file.name, index=False
            )
        subjects.drop(columns="severity", errors="ignore").to_csv(table / "subjects.csv", index=False)


def voices_as_table(crema_d: Path) -> Path:
    """`crema_d` has clips.csv (`clip`, `person`, `sex`, `sad`), and a file for each clip in audio/."""
    folder = CACHE / "voices-recordings"
    if not folder.exists():
        shutil.copytree(crema_d / "audio", folder / "voice", copy_function=shutil.copyfile)
        names = {"clip": "sample_id", "person": "person_id", "sad": "label", "sex": "gender"}
        clips = pd.read_csv(crema_d / "clips.csv", usecols=list(names))
        clips.rename(columns=names).to_csv(folder / "subjects.csv", index=False)
    return folder


def _choose(subjects: pd.DataFrame, people: int, random: np.random.Generator) -> pd.Index:
    labels = subjects.groupby("person_id")["label"].mean().astype(float)
    labels = labels.iloc[random.permutation(len(labels))]
    if labels.mean() >= CASE_SHARE:
        return labels.index[:people]
    cases = round(CASE_SHARE * people)
    return labels.index[labels == 1][:cases].append(labels.index[labels == 0][: people - cases])


def _ingested(folder: Path, source: str, path: Path | None, draw: int) -> Params:
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        shutil.copy(ROOT / paths.PARAMS, paths.PARAMS)
        settings = use_source(source, path).model_dump() | {
            "folds": FOLDS,
            "seeds": [draw],
            "split_seed": draw,
        }
        params = Params(**settings)
        if not paths.FINDINGS.exists():
            for modality in params.extract:
                extract(modality, params)
            ingest(params)
    return params
