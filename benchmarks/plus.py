"""fairrefuse_plus at its default settings, against tuned baselines: the tables of docs/results.md.

    pip install oxonfair==0.3
    python benchmarks/plus.py [--nhanes-2005 FOLDER] [--crema-d FOLDER] [--only TITLE ...] [--draws N]

The first FOLDER is NHANES 2005-2006 in the `table` layout, and the second holds clips of CREMA-D
(see `cohorts.voices_as_table`). Without them, those cohorts are left out. Each cohort is cross-validated
in five folds, three times, and each time has its own seed, folds, and draw of people or clips.
Results are kept, so a stopped run goes on where it was.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cohorts import Cohort, voices_as_table
from plus_baselines import baseline_predictions
from sklearn.metrics import roc_auc_score

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc_within_groups
from fairrefuse.base import paths
from fairrefuse.base.storage import read_table, write_table
from fairrefuse.config import Params
from fairrefuse.steps.fuse import fuse_runs
from fairrefuse.steps.refit import fit_methods

OURS = "fairrefuse_plus"
FURTHER = ["age_band", "ethnicity"]
SEVERAL = f"{OURS}, three attributes"
SHOWN = {
    OURS: OURS,
    f"{OURS}_at_0": f"{OURS}, uncorrected",
    "fairrefuse": "fairrefuse",
    "stacking": "stacking",
}


def cohorts(nhanes_2005: Path | None, crema_d: Path | None) -> list[Cohort]:
    whole = [Cohort("nhanes", "nhanes")]
    if nhanes_2005:
        whole.append(Cohort("nhanes-2005", "table", nhanes_2005.resolve()))
    if crema_d:
        voices = Cohort("voices", "table", voices_as_table(crema_d))
        whole += [voices, replace(voices, planted=True)]
    whole.append(Cohort("simulated", "simulated"))
    cut = [replace(it, people=people) for people in (200, 60) for it in whole]
    return whole + [it for it in cut if (it.name, it.people) != ("voices", 200)]  # it has 91 speakers


def our_predictions(cohort: Cohort, study: Path, params: Params) -> Iterator[pd.DataFrame]:
    """The paper's method is trained on the whole cohorts only."""

    def with_plus(**changes: object) -> Params:
        fusion = params.fusion.model_copy(update={"plus": params.fusion.plus.model_copy(update=changes)})
        methods = {"plain": ["stacking", "plus"]} | ({} if cohort.people else {"cid": ["refnet"]})
        return params.model_copy(update={"methods": methods, "baselines": [], "fusion": fusion})

    def tested(names: dict[str, str]) -> pd.DataFrame:
        table = read_table(study / paths.PREDICTIONS).query("split == 'test'")
        table = table.assign(method=table["method"].map(names)).dropna(subset="method")
        return table[["sample_id", "method", "fold", "score", "prediction"]]

    if (study / paths.PREDICTIONS).exists():
        fuse_runs(with_plus(frontier=[0.0]), study)
    else:
        fit_methods(with_plus(frontier=[0.0]), study)
    yield tested(SHOWN)
    if cohort.name == "nhanes" and not cohort.people:
        fuse_runs(with_plus(frontier=[], attributes=FURTHER), study)
        yield tested({OURS: SEVERAL})


def kept(file: Path, make: Callable[[], Iterator[pd.DataFrame]]) -> pd.DataFrame:
    if not file.exists():
        write_table(pd.concat(make()), file)
    return read_table(file)


def predictions(cohort: Cohort, draw: int) -> pd.DataFrame:
    with redirect_stdout(sys.stderr):
        study, params = cohort.study(draw)
        ours = kept(study / "ours.parquet", partial(our_predictions, cohort, study, params))
        theirs = kept(study / "baselines.parquet", partial(baseline_predictions, study, draw))
    table = pd.concat([ours, theirs]).merge(read_table(study / paths.SAMPLES))
    return table.assign(draw=draw, label=table["label"].astype(int))


def figures(table: pd.DataFrame) -> pd.Series:
    """Of one method in one draw, with its folds pooled."""
    ranked = table["score"].notna().all()
    return pd.Series(
        {
            "within": auc_within_groups(Predictions.of(table), Grouping.of(table)).value
            if ranked
            else np.nan,
            "pooled": roc_auc_score(table["label"], table["score"]) if ranked else np.nan,
            "balanced": roc_auc_score(table["label"], table["prediction"]),
        }
    )


def ratios(table: pd.DataFrame, attribute: str, reference: str) -> pd.DataFrame:
    """[group, label]. Each group's rate is averaged over the draws, and then divided."""
    rates = (
        table.groupby([attribute, "label", "draw"])["prediction"]
        .mean()
        .groupby(level=[0, 1])
        .mean()
        .unstack()
    )
    return (rates / rates.loc[reference]).drop(reference)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n")


def print_cohort(title: str, table: pd.DataFrame) -> list[str]:
    """Returns its row of the summary."""
    by_draw = table.groupby(["method", "draw"], sort=False).apply(figures)
    means, rows = by_draw.groupby("method", sort=False).mean(), {}
    for method, its in table.groupby("method", sort=False):
        false, true = ratios(its, "gender", "female").loc["male"]
        cells = ("" if np.isnan(it) else f"{it:.3f}" for it in means.loc[method])
        rows[method] = [method, *cells, f"{true:.2f}", f"{false:.2f}"]
    header = [title, "AUC within groups", "Pooled AUC", "Balanced accuracy", "TPR ratio", "FPR ratio"]
    print_table(header, list(rows.values()))
    best = means["within"][["logistic", "boosting"]].idxmax()
    lead = by_draw["within"][OURS] - by_draw["within"][best]
    spread = f"{lead.mean():+.3f} ({lead.min():+.3f} to {lead.max():+.3f})"
    return [
        title,
        rows[OURS][1],
        f"{rows[best][1]} {best}",
        spread,
        *(", ".join(rows[it][4:]) for it in (OURS, best)),
    ]


def print_several_attributes(table: pd.DataFrame) -> None:
    rows = []
    for method in (SHOWN[f"{OURS}_at_0"], OURS, SEVERAL):
        its = table[table["method"] == method]
        found = pd.concat(ratios(its, name, its[name].mode()[0]) for name in ["gender", *FURTHER])
        means = its.groupby("draw").apply(figures).mean()
        spans = (f"{found[label].min():.2f} to {found[label].max():.2f}" for label in (1, 0))
        rows.append([method, f"{means['pooled']:.3f}", f"{means['balanced']:.3f}", *spans])
    print_table(
        ["nhanes, three attributes", "Pooled AUC", "Balanced accuracy", "TPR ratios", "FPR ratios"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nhanes-2005", type=Path)
    parser.add_argument("--crema-d", type=Path)
    parser.add_argument("--only", nargs="+", help="the titles of the cohorts to run")
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    summary = []
    for cohort in cohorts(arguments.nhanes_2005, arguments.crema_d):
        if not arguments.only or cohort.title in arguments.only:
            table = pd.concat(
                [predictions(cohort, draw) for draw in range(arguments.draws)], ignore_index=True
            )
            summary.append(print_cohort(cohort.title, table))
            if SEVERAL in table["method"].array:
                print_several_attributes(table)
            sys.stdout.flush()
    header = ["Cohort", "Ours", "Best baseline", "Difference (range over draws)", "Our ratios", "Its ratios"]
    print_table(header, summary)


if __name__ == "__main__":
    main()
