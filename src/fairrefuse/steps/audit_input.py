"""Any model's predictions, under the user's own column names, into the predictions table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from fairrefuse.assessment.attributes import refuse_many_groups
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.attributes import is_demographic
from fairrefuse.reading.codes import is_usual_code, judge_values
from fairrefuse.reading.columns import person_column
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.instruments import instrument_of
from fairrefuse.reading.numbers import MISSING
from fairrefuse.reading.people import repeats_like_people
from fairrefuse.reading.user_table import UserTable
from fairrefuse.steps.audit_severity import SeverityColumns, read_severity

_MODEL_COLUMNS = ("method", "model", "model_name", "classifier", "algorithm", "estimator", "system")
EACH_ROW = "none"  # as the column of people: each row is a person
FOLD_COLUMNS = ("fold", "fold_id", "cv_fold", "kfold", "outer_fold")
_FITTING_SPLITS = ("train", "training")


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
    severity: SeverityColumns = field(default_factory=SeverityColumns)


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
    ids = table.find("sample_id", person_column(table.cells) or "sample_id")
    for methods in map(table.find, _MODEL_COLUMNS):
        if methods is None or methods.nunique() < 2:
            continue
        # Without ids, the sign is that every method has as many rows.
        alike = methods.value_counts().nunique() == 1
        if alike if ids is None else methods.groupby(ids.map(loose_id)).nunique().max() > 1:
            raise FairReFuseError(
                f"{table.where} holds several methods: {abridge(methods.unique())}. "
                f"Choose one, as in --where {methods.name}={methods.iloc[0]}."
            )
    if (split := table.find("split")) is not None and split.nunique() > 1:
        fitted = split.str.lower().isin(_FITTING_SPLITS)
        if fitted.any():
            held_out = max(split[~fitted].unique(), key=lambda name: name.lower() == "test")
            raise FairReFuseError(
                f"{table.where} mixes training rows with held-out ones, which would flatter the model. "
                f"Choose one split, as in --where {split.name}={held_out}. If the model was trained on none "
                "of these rows, remove that column."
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
    estimates = columns.severity.cells(table, "severity_estimate")
    if estimates is not None and columns.cutoff is not None and table.find(columns.prediction) is None:
        # A regression model decides by its estimate, at the labels' own cut-off.
        threshold = columns.cutoff if columns.threshold is None else columns.threshold
        columns = replace(columns, prediction=str(estimates.name), threshold=threshold)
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
    notes = list(_notes(table, unlabelled, person, scores))
    if scores is not None:
        rows["score"] = table.numbers(scores)
        notes += _orient_scores(rows, str(scores.name), columns)
    require_one_value(table, cells[label.index], label, rows)
    if estimates is None and columns.cutoff is not None and columns.threshold == columns.cutoff:
        estimates = predicted  # it is cut where the labels are, so it is on their scale
    label_scores = None if columns.cutoff is None else cells[label.index]
    severity, severity_notes = read_severity(table, columns.severity, label_scores, estimates)
    rows = rows.assign(**severity)
    return table, rows, notes + severity_notes + _repeat_notes(table, rows, columns)


def read_groups(table: UserTable, column: str, rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """An attribute's cells, and the groups that they spell."""
    cells = table.column(column, "Name the column of groups with --group.")
    groups = normalise_groups(cells, str(cells.name)).rename(cells.name)
    if groups.isna().all():
        raise FairReFuseError(f"{table.where} has no known group in `{cells.name}`. Correct --group.")
    codes = pd.to_numeric(groups, errors="coerce")
    # Beside groups that are words, -99 is no group.
    coded = (codes.abs() > 8) & codes.map(is_usual_code) & (codes.isna() & groups.notna()).any()
    table.refuse(cells, coded, "looks like a code for unknown. Empty the cell, or list it in --missing.")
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
    instrument = instrument_of(str(cells.name))
    codes = [] if instrument else list(filter(is_usual_code, judge_values(scores.to_numpy(), strict=True)))
    table.refuse(
        known,
        (scores < 0) | (scores > (instrument.high if instrument else float("inf"))) | scores.isin(codes),
        "is not a score. If it stands for a missing one, empty the cell or list it in --missing.",
    )
    if len(scores) and (
        scores.max() < columns.cutoff or (scores.nunique() == 2 and scores.min() >= columns.cutoff)
    ):
        raise FairReFuseError(
            f"{table.where}: `{cells.name}` runs from {scores.min():g} to {scores.max():g}, so --cutoff "
            f"{columns.cutoff:g} gives everyone the same label. "
            "If these are labels already, leave --cutoff out."
        )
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


def _orient_scores(rows: pd.DataFrame, name: str, columns: Columns) -> list[str]:
    """A score that falls where the prediction is positive is that of the other class."""
    means = rows["score"].groupby(rows["prediction"].astype(bool)).mean()
    if columns.threshold is not None:
        if columns.positive_label is None:
            return []
        return [f"A `{name}` of {columns.threshold:g} or more is taken to predict {columns.positive_label}."]
    if len(means) < 2 or means[True] >= means[False]:
        return []
    positive = columns.positive_label or "positive"
    rows["score"] = rows["score"].between(0, 1).all() - rows["score"]
    return [f"`{name}` is reversed, as it is lower where the prediction is {positive}."]


def _repeat_notes(table: UserTable, rows: pd.DataFrame, columns: Columns) -> list[str]:
    """Refuse rows that would be counted apart, though they seem to be one sample's or one person's."""
    first = rows["seed"] == rows["seed"].iloc[0]
    cells, people = table.cells[first], rows["person_id"][first]
    others = [
        name
        for name in cells
        if not find_column(
            [name], columns.label, columns.prediction, columns.score or "score", "seed", *FOLD_COLUMNS
        )
    ]
    if (ids := table.find("sample_id")) is not None:
        samples = ids[first].map(loose_id) + "/" + rows["fold"][first]
        if not samples.is_unique:
            apart = [
                name
                for name in others
                if cells[name].nunique() <= 20 and cells[name].groupby(samples).nunique().min() > 1
            ]
            if apart and not columns.person and rows["label"][first].groupby(samples).nunique().max() == 1:
                raise FairReFuseError(
                    f"{table.where} repeats each `{ids.name}` for the values of `{apart[0]}`. If these are "
                    f"models, choose one with --where {apart[0]}=VALUE. If they are one person's samples, "
                    f"give --person {ids.name}."
                )
            return [f"These rows repeat a `{ids.name}`, and each counts as another sample of one person."]
    groups = table.find("group", "gender", "sex")
    if columns.person or not people.is_unique:
        return []
    same = pd.Series("", index=people.index) if groups is None else groups[first]
    for name in others:
        if not is_demographic(name) and repeats_like_people(cells[name], people, same):
            raise FairReFuseError(
                f"{table.where}: `{name}` repeats like a person's id, so a person for each row would "
                f"make the intervals too narrow. Give --person {name} or, if it is none, --person {EACH_ROW}."
            )
    return []


def _identities(table: UserTable, columns: Columns) -> tuple[pd.DataFrame, pd.Series | None]:
    """Number the samples so that each has one number in every seed and fold."""
    sample = table.find("sample_id")
    if not columns.person:
        person = _usual_person(table, columns)
    elif columns.person == EACH_ROW and table.find(EACH_ROW) is None:
        person = None
    else:
        person = table.column(columns.person, "Correct --person.")
    person = sample if person is None else person
    seed = table.column(columns.seed, "Correct --seed.") if columns.seed else table.find("seed")
    fold = table.find(*FOLD_COLUMNS)
    # Without ids, a row of another fold is another sample.
    named = {"seed": seed, "fold": None if sample is None else fold, "person": person, "sample": sample}
    keys = pd.DataFrame(
        {name: "" if cells is None else table.filled(cells).map(loose_id) for name, cells in named.items()},
        index=table.cells.index,
    )
    keys["repeat"] = keys.groupby(list(named)).cumcount()
    sample_id = keys.groupby(["person", "sample", "repeat"]).ngroup()
    if sample is None and fold is not None:
        keys["fold"] = fold.fillna("").map(loose_id)
    rows = keys[["seed", "fold"]].assign(
        sample_id=sample_id, person_id=sample_id if person is None else keys["person"]
    )
    if seed is not None and rows.groupby("sample_id")["seed"].nunique().min() < seed.nunique():
        raise FairReFuseError(
            f"{table.where}: the values of `{seed.name}` hold different samples. "
            f"Give each the same samples, or choose one, as in --where {seed.name}={seed.iloc[0]}."
        )
    return rows, person


def _usual_person(table: UserTable, columns: Columns) -> pd.Series | None:
    taken = [name for name in table.cells if find_column([name], columns.label, columns.prediction)]
    column = person_column(table.cells, taken)
    return None if column is None else table.cells[column]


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
    for cells in map(table.find, ("split", *_MODEL_COLUMNS)):
        if cells is not None and cells.nunique() > 1:
            yield f"These rows mix {abridge(cells.unique())}. Choose one with --where {cells.name}=VALUE."
