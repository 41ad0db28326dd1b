"""The user's own method: a predictions file, admitted only if it was made on this study's splits."""

from pathlib import Path

import pandas as pd

from fairrefuse.assessment.study import OWN_PREDICTIONS
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import read_table, write_table
from fairrefuse.cohort.ids import match_ids
from fairrefuse.reading.subjects import parse_splits
from fairrefuse.reading.user_table import UserTable
from fairrefuse.steps.audit_severity import SeverityColumns

_REMAKE = f"Make the predictions on the splits in {paths.SPLITS}."
_KEY = ["fold", "sample_id"]


def admit_own_predictions(name: str, path: Path, root: Path = Path()) -> None:
    samples, splits = read_table(root / paths.SAMPLES), read_table(root / paths.SPLITS)
    table = UserTable.read(path, "sample_id", "It needs the columns sample_id and prediction.")
    rows = _match_to_splits(table, splits)
    table, rows = table.rows(rows["split"] != "train"), rows[rows["split"] != "train"]
    _require_all_samples(rows, splits, table.where)

    cells = table.column(
        "prediction", "Add it, with 0 or 1 at the threshold that you chose on training people."
    )
    predicted = table.classes(
        table.filled(cells), "Write 0 or 1, and put probabilities in the column `score`."
    )
    table.refuse(cells, predicted.isna(), "is not a prediction. Write 0 or 1.")
    scores = table.find("score")
    if scores is None:
        warn(f"{table.where} has no column `score`, so {name} gets no AUC or calibration.")
    score = table.numbers(scores) if scores is not None and (scores != "").any() else float("nan")
    rows = rows.assign(method=name, score=score, prediction=predicted.astype("int8"))
    for column in ("severity_estimate", "severity_low", "severity_high"):
        if (cells := SeverityColumns().cells(table, column)) is not None:
            rows[column] = table.numbers(table.filled(cells))
    rows = rows.merge(samples[["sample_id", "person_id", "label", "group"]], on="sample_id")
    write_table(rows.sort_values(["seed", *_KEY]), root / OWN_PREDICTIONS / f"{name}.parquet")


def _match_to_splits(table: UserTable, splits: pd.DataFrame) -> pd.DataFrame:
    """Each row's sample, fold and seed, and the split that the study has it in."""
    ids = table.column("sample_id", _REMAKE)
    known = ids.map(match_ids(ids.unique(), splits["sample_id"].unique()))
    table.refuse(ids, known.isna(), f"is not one of this study's samples. {_REMAKE}")
    folds = sorted(splits["fold"].unique())
    if len(folds) > 1:
        table.column("fold", f"This study has {len(folds)} folds. {_REMAKE}")
    rows = pd.DataFrame(
        {"sample_id": known, "fold": _integers(table, "fold", folds[0]), "seed": _integers(table, "seed", 0)}
    )
    rows = rows.join(splits.set_index(_KEY)["split"], on=_KEY)
    table.refuse(
        ids, rows["split"].isna(), f"is in no such fold: they are {folds[0]} to {folds[-1]}. {_REMAKE}"
    )
    table.refuse(
        ids, rows.duplicated(), "is there twice. Give each sample one row for each `seed` and `fold`."
    )
    if (stated := table.find("split")) is not None:
        differs = parse_splits(stated, table.where) != rows["split"]
        table.refuse(ids, differs, f"is in another split of this study, in that fold. {_REMAKE}")
    else:
        advice = "Keep only test rows, or add the column `split`."
        table.refuse(ids, rows["split"] != "test", f"is not a test sample of that fold. {_REMAKE} {advice}")
    return rows


def _integers(table: UserTable, column: str, default: int) -> pd.Series | int:
    if (cells := table.find(column)) is None:
        return default
    numbers = table.numbers(cells)
    table.refuse(cells, (numbers % 1 != 0) | (numbers.abs() > 2**53), "is not a whole number. Correct it.")
    return numbers.astype("int64")


def _require_all_samples(rows: pd.DataFrame, splits: pd.DataFrame, where: str) -> None:
    """Every seed has all the test samples, and all the validation samples or none."""
    if rows.empty:
        raise FairReFuseError(f"{where} has only training rows. Add the test samples' predictions.")
    wanted = splits.loc[splits["split"].isin(["test", *rows["split"].unique()]), [*_KEY, "split"]]
    for seed, of_seed in rows.groupby("seed"):
        lacking = wanted.merge(of_seed[_KEY], how="left_anti", on=_KEY)
        if len(lacking):
            fold, sample_id, split = lacking.iloc[0]
            raise FairReFuseError(
                f"{where} lacks {len(lacking):,} of the {len(wanted):,} predictions of seed {seed}, such as "
                f"{sample_id!r}, a {split} sample of fold {fold}. {_REMAKE}"
            )
