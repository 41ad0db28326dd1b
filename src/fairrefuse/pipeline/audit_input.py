"""Any model's predictions, under the user's own column names, into the predictions table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.data.formats.groups import normalise_groups
from fairrefuse.data.formats.ids import loose_id
from fairrefuse.data.formats.numbers import MISSING
from fairrefuse.data.formats.user_table import UserTable
from fairrefuse.evaluation.attributes import refuse_many_groups

PERSON_COLUMNS = ("person_id", "participant_id", "subject_id", "patient_id")


@dataclass(frozen=True)
class Columns:
    """None leaves a column to be found under its usual name, if it is there."""

    label: str
    prediction: str
    score: str | None
    person: str | None
    seed: str | None
    positive_label: str | None
    cutoff: float | None
    threshold: float | None


def select_rows(table: UserTable, wanted: Mapping[str, object]) -> UserTable:
    for column, value in wanted.items():
        cells = table.column(column, "Correct --where.")
        kept = cells.map(loose_id) == loose_id(str(value).strip())
        if not kept.any():
            raise FairReFuseError(
                f"{table.where} has no row whose `{column}` is {value!r}, only {abridge(cells.unique())}. "
                "Correct --where."
            )
        table = table.rows(kept)
    methods, ids = table.find("method"), table.find("sample_id", *PERSON_COLUMNS)
    if methods is not None and ids is not None and methods.groupby(ids).nunique().max() > 1:
        raise FairReFuseError(
            f"{table.where} holds several methods: {abridge(methods.unique())}. "
            f"Choose one, as in --where {methods.name}={methods.iloc[0]}."
        )
    return table


def read_rows(table: UserTable, columns: Columns) -> tuple[UserTable, pd.DataFrame, list[str]]:
    """The labelled rows, as cells and as a predictions table, with notes on how they were read."""
    cells = table.column(columns.label, "Name the column of true labels with --label.")
    label = _labels(table, cells, columns)
    if label.isna().all():
        raise FairReFuseError(
            f"{table.where} has no label in `{cells.name}`. Fill some in, or correct --label."
        )
    unlabelled = int(label.isna().sum())
    table, label = table.rows(label.notna()), label.dropna()
    predicted = table.filled(
        table.column(columns.prediction, "Name the column of predictions with --prediction.")
    )
    if columns.threshold is None:
        prediction = _decisions(table, predicted, cells[label.index], label, columns)
        scores = _scores(table, columns)
    else:
        prediction = table.numbers(predicted) >= columns.threshold
        scores = _scores(table, columns) if columns.score else predicted
    rows, person = _identities(table, columns)
    rows = rows.assign(label=label, prediction=prediction)
    if scores is not None:
        rows["score"] = table.numbers(scores)
    require_one_value(table, cells[label.index], label, rows)
    return table, rows, list(_notes(table, unlabelled, person, scores))


def read_groups(table: UserTable, column: str, rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """An attribute's cells, and the groups that they spell."""
    cells = table.column(column, "Name the column of groups with --group.")
    groups = normalise_groups(cells, str(cells.name)).rename(cells.name)
    if groups.isna().all():
        raise FairReFuseError(f"{table.where} has no known group in `{cells.name}`. Correct --group.")
    refuse_many_groups(groups, table.where)
    require_one_value(table, cells, groups, rows)
    return cells, groups


def require_one_value(table: UserTable, cells: pd.Series, values: pd.Series, rows: pd.DataFrame) -> None:
    codes = pd.Series(pd.factorize(values)[0], index=values.index)
    table.refuse(
        cells,
        codes != codes.groupby(rows["sample_id"]).transform("first"),
        "differs from this sample's value in another seed or fold. Add a column `sample_id` that tells "
        "the samples apart, or correct the cell.",
    )


def _labels(table: UserTable, cells: pd.Series, columns: Columns) -> pd.Series:
    if columns.cutoff is None:
        advice = "Use 0 and 1, or name the positive value with --positive-label, or give a score's --cutoff."
        return table.classes(cells, advice, columns.positive_label)
    known = cells[~cells.str.lower().isin(MISSING)]
    scores = table.numbers(known)
    table.refuse(known, scores < 0, "is not a score. If it stands for a missing one, empty the cell.")
    return (scores >= columns.cutoff).astype("Int8").reindex(cells.index)


def _decisions(
    table: UserTable, predicted: pd.Series, label_cells: pd.Series, label: pd.Series, columns: Columns
) -> pd.Series:
    """Predictions that are spelled as the labels are mean what the labels mean."""
    as_labels = predicted.map(loose_id).map(dict(zip(label_cells.map(loose_id), label, strict=True)))
    if columns.positive_label is not None and as_labels.notna().all():
        return as_labels
    decisions = table.classes(predicted, "Use 0 and 1 or, if the column holds scores, give a --threshold.")
    table.refuse(predicted, decisions.isna(), "is not a prediction. Write 0 or 1.")
    return decisions


def _scores(table: UserTable, columns: Columns) -> pd.Series | None:
    if columns.score:
        return table.column(columns.score, "Correct --score.")
    # Without --score, accept only probabilities: a column `score` may be the questionnaire's.
    if (cells := table.find("score")) is None:
        return None
    return cells if pd.to_numeric(cells.str.replace(",", "."), errors="coerce").between(0, 1).all() else None


def _identities(table: UserTable, columns: Columns) -> tuple[pd.DataFrame, pd.Series | None]:
    """Number the samples so that each has one number in every seed and fold."""
    sample = table.find("sample_id")
    person = (
        table.column(columns.person, "Correct --person.") if columns.person else table.find(*PERSON_COLUMNS)
    )
    person = sample if person is None else person
    seed = table.column(columns.seed, "Correct --seed.") if columns.seed else table.find("seed")
    fold = None if sample is None else table.find("fold")
    named = {"seed": seed, "fold": fold, "person": person, "sample": sample}
    keys = pd.DataFrame(
        {name: "" if cells is None else table.filled(cells) for name, cells in named.items()},
        index=table.cells.index,
    )
    keys["repeat"] = keys.groupby(list(named)).cumcount()
    sample_id = keys.groupby(["person", "sample", "repeat"]).ngroup()
    rows = keys[["seed", "fold"]].assign(
        sample_id=sample_id, person_id=sample_id if person is None else keys["person"]
    )
    if seed is not None and rows.groupby("sample_id")["seed"].nunique().min() < seed.nunique():
        raise FairReFuseError(
            f"{table.where}: the values of `{seed.name}` hold different samples. "
            f"Give each the same samples, or choose one, as in --where {seed.name}={seed.iloc[0]}."
        )
    return rows, person


def _notes(
    table: UserTable, unlabelled: int, person: pd.Series | None, scores: pd.Series | None
) -> Iterator[str]:
    if person is None:
        yield "Each row counts as a person. If a person has several, name their ids with --person."
    else:
        yield f"People are identified by `{person.name}`."
    if scores is not None:
        yield f"Scores are from `{scores.name}`."
    elif (unused := table.find("score")) is not None:
        yield f"`{unused.name}` is not all numbers from 0 to 1. If it is the model's, name it with --score."
    else:
        yield "AUC and calibration need --score."
    if unlabelled:
        yield f"Rows left out for lack of a label: {unlabelled:,}."
    for cells in map(table.find, ("split", "method")):
        if cells is not None and cells.nunique() > 1:
            yield f"These rows mix {abridge(cells.unique())}. Choose one with --where {cells.name}=VALUE."
