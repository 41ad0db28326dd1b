"""fairrefuse_plus at its default settings, against tuned baselines: the tables of docs/results.md.

    pip install oxonfair==0.3
    python benchmarks/plus.py [--data FOLDER] [--only TITLE ...] [--without-encoders]

FOLDER may hold nhanes-2005/, nhanes-2005-scores/, as-published/nhanes-2011/, as-published/writing/ and
recordings/ (see cohorts.py). A cohort that it lacks is left out. A whole cohort is cross-validated in five
folds. A cut one is fitted on a draw of 200 or 60 people, and tested on the others.
Results are kept, so a stopped run goes on where it was.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

import cohorts
import numpy as np
import pandas as pd
from cohorts import Cohort, Split
from plus_baselines import baseline_predictions
from sklearn.metrics import roc_auc_score

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table, write_table
from fairrefuse.cohort.fold import load_runs
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.splits import TEST_PART, split_without_test
from fairrefuse.config import Params, load_params
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.steps.refit import fit_methods
from fairrefuse.study.sizing import settings_for

OURS, UNCORRECTED, RIDGE = "fairrefuse_plus", "fairrefuse_plus_at_0", "ridge on the score"
ON_THE_LABEL = ["logistic", "boosting"]
SEVERITY = ["severity_estimate", "severity_low", "severity_high"]


def available(data: Path | None) -> list[Cohort]:
    """The whole cohorts, then each cut to 200 and to 60 people."""
    whole = [Cohort("nhanes")]
    for name, lay_out, *folders in [
        ("nhanes-2005-scores", cohorts.nhanes_2005_scores, "nhanes-2005", "nhanes-2005-scores"),
        ("nhanes-2011", cohorts.nhanes_2011, "as-published/nhanes-2011"),
        ("writing", cohorts.writing, "as-published/writing"),
        ("nhanes-2005", cohorts.nhanes_2005, "nhanes-2005"),
        ("voices", cohorts.voices, "recordings"),
    ]:
        if data and all((data / folder).exists() for folder in folders):
            whole.append(Cohort(name, partial(lay_out, *(data.resolve() / folder for folder in folders))))
    whole += [replace(cohort, planted=True) for cohort in whole if cohort.name == "voices"]
    whole.append(Cohort("simulated"))
    cut = [replace(cohort, people=people) for people in (200, 60) for cohort in whole]
    return whole + [cohort for cohort in cut if (cohort.name, cohort.people) != ("voices", 200)]  # of 91


def our_predictions(cohort: Cohort, draw: int, study: Path, *, encoders: bool) -> Iterator[pd.DataFrame]:
    """`study` gets the whole cohort's data, and this draw's splits."""
    whole, splits = cohort.ingested(), cohort.splits(draw)
    samples, params = read_table(whole / paths.SAMPLES), load_params(whole / paths.PARAMS)
    write_table(pd.concat(_split_tables(samples, splits, draw), ignore_index=True), study / paths.SPLITS)
    for path in (paths.SAMPLES, paths.FEATURES, paths.POOLED):
        if not (study / path).exists():
            (study / path).symlink_to(whole / path)
    if not encoders:
        yield from _without_encoders(study, params, draw)
        return
    settings = params.model_dump() | {"baselines": []}
    settings["methods"] = {"plain": ["plus", "stacking"]} | ({} if cohort.people else {"cid": ["refnet"]})
    settings["fusion"]["plus"]["frontier"] = [0.0]
    if cohort.people:  # the settings that `fairrefuse use` gives a table of this size
        as_table = params.model_copy(update={"data": params.data.model_copy(update={"source": "table"})})
        for (*blocks, key), value in settings_for(None, samples.iloc[splits[0][0]], as_table, {}).items():
            section = settings
            for block in blocks:
                section = section[block]
            section[key] = value
    fit_methods(Params(**settings | {"seeds": [draw], "partitions": 1}), study)
    tested = read_table(study / paths.PREDICTIONS).query("split == 'test' and method != 'constant'")
    yield tested.filter(["sample_id", "method", "fold", "score", "prediction", *SEVERITY])


def _split_tables(samples: pd.DataFrame, splits: list[Split], draw: int) -> Iterator[pd.DataFrame]:
    for fold, (fitted, tested) in enumerate(splits):
        yield split_without_test(samples.iloc[fitted], seed=draw).assign(fold=fold)
        yield samples.iloc[tested][["sample_id", "person_id"]].assign(fold=fold, split="test", part=TEST_PART)


def _without_encoders(study: Path, params: Params, draw: int) -> Iterator[pd.DataFrame]:
    pooled = {
        name: Pooled.load(study / paths.modality_table(paths.POOLED, name)) for name in params.modalities
    }
    uncorrected = params.fusion.model_copy(
        update={"plus": params.fusion.plus.model_copy(update={"strength": 0})}
    )
    for run, fold in load_runs([draw], study):
        fits = fit_and_predict(Rule("plus"), Evidence.of({}, {}, pooled), fold, [params.fusion, uncorrected])
        for method, (fusion, scores, predictions) in zip((OURS, UNCORRECTED), fits, strict=True):
            columns = {"sample_id": fold.sample_ids, "score": scores, "prediction": predictions}
            table = pd.DataFrame(columns | fusion.estimate_severity(scores)).assign(
                method=method, fold=run.fold
            )
            yield table.iloc[fold.rows("test")]


def kept(file: Path, make: Callable[[], Iterator[pd.DataFrame]]) -> pd.DataFrame:
    if not file.exists():
        pd.concat(make()).to_parquet(file)
    return pd.read_parquet(file)


def predictions(cohort: Cohort, draw: int, *, encoders: bool) -> pd.DataFrame:
    """Every method's predictions for one draw's tested samples, beside their labels and groups."""
    study = cohorts.CACHE / "draws" / f"{cohort.title}-{draw}"
    study.mkdir(parents=True, exist_ok=True)
    with redirect_stdout(sys.stderr):
        whole, name = cohort.ingested(), "ours.parquet" if encoders else "ours-without-encoders.parquet"
        ours = kept(study / name, partial(our_predictions, cohort, draw, study, encoders=encoders))
        theirs = kept(
            study / "baselines.parquet",
            lambda: baseline_predictions(whole, cohort.splits(draw), draw, corrected=not cohort.people),
        )
    table = pd.concat([ours, theirs]).merge(read_table(whole / paths.SAMPLES))
    return table.assign(draw=draw, label=table["label"].astype(int))


def metrics(table: pd.DataFrame) -> pd.Series:
    """Of one method in one draw, with its folds pooled. `rate11` is the second group's rate at label 1."""
    found, groups = {}, [rows for _, rows in table.groupby("group")]
    if table["score"].notna().all():
        areas = [roc_auc_score(rows["label"], rows["score"]) for rows in groups]
        found["within"] = np.average(areas, weights=[rows["label"].sum() for rows in groups])
    if table["prediction"].notna().all():
        found["balanced"] = roc_auc_score(table["label"], table["prediction"])
        for group, rows in enumerate(groups):
            found |= {
                f"rate{group}{y}": rate for y, rate in rows.groupby("label")["prediction"].mean().items()
            }
    if SEVERITY[0] in table and table[SEVERITY[0]].notna().all():
        covered = table["severity"].between(table["severity_low"], table["severity_high"])
        found |= {f"covered{n}": share for n, share in enumerate(covered.groupby(table["group"]).mean())}
        found["covered"] = covered.mean()
        found["error"] = (table["severity"] - table["severity_estimate"]).abs().mean()
        found["guess"] = (table["severity"] - table["severity"].mean()).abs().mean()
    return pd.Series(found, dtype=float)


def ratios(means: pd.Series) -> str:
    """Each group's rate is averaged over the draws, and then divided."""
    return ", ".join(f"{means[f'rate1{label}'] / means[f'rate0{label}']:.2f}" for label in (1, 0))


def rows_of_tables(cohort: Cohort, by_draw: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each row that a cohort adds, with its table's header. `by_draw` has `metrics` by method and draw."""
    means = by_draw.groupby("method", sort=False).mean()
    areas, ours = means["within"], means.loc[OURS]
    best = areas[ON_THE_LABEL].idxmax()
    lead = by_draw["within"][OURS] - by_draw["within"][best]
    shown = [f"{areas[name]:.3f}" if name in areas else "" for name in (OURS, *ON_THE_LABEL, RIDGE)]
    difference = f"{lead.mean():+.3f}" + (f" ± {lead.sem():.3f}" if len(lead) > 1 else "")
    yield (
        (
            "Cohort",
            "Draws",
            "Ours",
            "Logistic",
            "Boosting",
            "Ridge on the score",
            "Ours minus the best on the label",
        ),
        [cohort.title, str(len(lead)), *shown, difference],
    )
    rivals = [name for name in means.index if name not in (RIDGE, "boosting")]
    yield (
        ("Cohort", *rivals),
        [cohort.title, *(f"{ratios(means.loc[name])} ({means['balanced'][name]:.3f})" for name in rivals)],
    )
    if "covered" in ours:
        shares = [f"{ours[name]:.1%}" for name in ("covered", "covered0", "covered1")]
        yield (
            ("Cohort", "MAE", "MAE of the mean", "Coverage", "First group", "Second group"),
            [cohort.title, f"{ours['error']:.2f}", f"{ours['guess']:.2f}", *shares],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", nargs="+", help="the titles of the cohorts to run")
    parser.add_argument("--draws", type=int, default=20, help="of a cut cohort")
    parser.add_argument("--repeats", type=int, default=3, help="of a whole cohort's folds")
    parser.add_argument("--without-encoders", action="store_true", help="blend only the experts: far quicker")
    arguments = parser.parse_args()
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    for cohort in available(arguments.data):
        if arguments.only and cohort.title not in arguments.only:
            continue
        measured = {}
        for draw in range(arguments.draws if cohort.people else arguments.repeats):
            table = predictions(cohort, draw, encoders=not arguments.without_encoders)
            measured |= {
                (method, draw): metrics(rows) for method, rows in table.groupby("method", sort=False)
            }
        by_draw = pd.DataFrame(measured).T.rename_axis(["method", "draw"])
        for header, row in rows_of_tables(cohort, by_draw):
            tables.setdefault(header, []).append(row)
    for header, rows in tables.items():
        print("", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n")


if __name__ == "__main__":
    main()
