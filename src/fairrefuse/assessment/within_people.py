"""Whether a model notices when someone gets worse, beside whether it tells people apart."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.folds import noise_share_at
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.intervals import ALPHA, Z, wilson
from fairrefuse.assessment.jackknife import jackknife_correlation
from fairrefuse.assessment.parts import parts_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import NO_SCORES, auc
from fairrefuse.assessment.results import CoursePoint, WithinPeople
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE, too_few

MOST_STAGES = 6
_COURSES = {1: ("everyone",), 2: ("lower half of change", "upper half of change")}
_COURSES[3] = ("lowest third of change", "middle third of change", "highest third of change")
_NO_SEVERITY = "it needs the scores behind the labels"


def assess_within_people(
    predictions: Predictions, attributes: Mapping[str, Grouping], times: pd.Series | None
) -> WithinPeople | None:
    """One method's metrics within and between people. None unless someone's label or score changes.

    `times`, by sample id, orders each person's samples. Without it there are no courses.
    """
    changing = _rows_that_vary(predictions, predictions.label)
    varying = _rows_that_vary(predictions, predictions.severity)
    if not (changing.any() or varying.any()):
        return None
    # Each metric's own people must be enough, and so must those whom subtraction would leave.
    rests_on = {
        "auc_within_people": (changing, FEWEST_IN_A_RATE),
        "correlation_within_people": (varying, FEWEST_IN_A_GROUP),
    }
    rows = []
    for part in parts_of(predictions, attributes):
        estimates = within_and_between(part.rows)
        for name, (counted, fewest) in rests_on.items():
            if not part.may_describe(predictions.take(np.flatnonzero(counted)), fewest):
                estimates[name] = Estimate(reason=WITHHELD)
        if not part.is_shown:
            estimates["auc_between_people"] = Estimate(reason=WITHHELD)
        if not part.may_describe(predictions, FEWEST_IN_A_GROUP):
            estimates = dict.fromkeys(estimates, Estimate(reason=WITHHELD))
        rows.append(part.row_of_group_metrics(estimates))
    of_severity = predictions.severity is not None and predictions.severity_estimate is not None
    return WithinPeople(
        rows,
        people_who_changed=predictions.size(changing).people,
        courses=[] if times is None else list(_courses(predictions, times)),
        courses_of="severity" if of_severity else "label",
    )


def within_and_between(rows: Predictions) -> dict[str, Estimate]:
    """The AUC, and the correlation with the true severity, within people and between them.

    The correlations are of the estimated severity or, without one, of the score.
    """
    person = np.unique(rows.person, return_inverse=True)[1]
    within, between = _correlations(rows)
    return {
        "auc_within_people": _auc_within(rows, person),
        "auc_between_people": _auc_between(rows, person),
        "correlation_within_people": within,
        "correlation_between_people": between,
    }


def _rows_that_vary(rows: Predictions, values: np.ndarray | None) -> np.ndarray:
    if values is None:
        return np.zeros(len(rows.label), bool)
    return pd.Series(values).groupby(rows.person).transform("nunique").to_numpy() > 1


def _person_means(rows: Predictions, person: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(person, rows.weight * values) / np.bincount(person, rows.weight)


def _auc_within(rows: Predictions, person: np.ndarray) -> Estimate:
    """The mean, over people with both labels, of the AUC among each one's own samples."""
    if rows.score is None:
        return Estimate(reason=NO_SCORES)
    positives, negatives = np.bincount(person, rows.label), np.bincount(person, ~rows.label)
    changed = (positives > 0) & (negatives > 0)
    if (people := int(changed.sum())) < 2:
        return Estimate(reason="it needs people whose label changed")
    by_seed = []
    for score in rows.score:
        ranks = pd.Series(score).groupby(person).rank().to_numpy()
        pairs_won = np.bincount(person, ranks * rows.label) - positives * (positives + 1) / 2
        areas = pairs_won[changed] / (positives * negatives)[changed]
        mean, variance = float(areas.mean()), float(areas.var(ddof=1)) / people
        # A person with many samples is worth more than one coin toss: Korn and Graubard's effective n.
        size = float(people)
        if variance > 0:
            size = max(size, mean * (1 - mean) / variance * (Z / stdtrit(people - 1, 1 - ALPHA / 2)) ** 2)
        if rows.noise_share:
            size /= 1 + noise_share_at((mean - 0.5) * 2 * np.sqrt(size))
        by_seed.append((mean, *wilson(mean, size)))
    return Estimate.over_seeds(by_seed, "")


def _auc_between(rows: Predictions, person: np.ndarray) -> Estimate:
    """Of each person's mean score, for whether at least half of their labels are positive."""
    if rows.score is None:
        return Estimate(reason=NO_SCORES)
    label = _person_means(rows, person, rows.label).round(9) >= 0.5
    if any(too_few(np.flatnonzero(side), FEWEST_IN_A_RATE) for side in (label, ~label)):
        return Estimate(reason=WITHHELD)
    people = replace(
        rows.take(np.unique(person, return_index=True)[1]),
        weight=np.ones(len(label)),
        label=label,
        score=np.array([_person_means(rows, person, score) for score in rows.score]),
    )
    return auc(people)


def _correlations(rows: Predictions) -> tuple[Estimate, Estimate]:
    """Of deviations from each person's own means (Bland and Altman's), and of those means."""
    if rows.severity is None or np.isnan(rows.severity).all():
        return Estimate(reason=_NO_SEVERITY), Estimate(reason=_NO_SEVERITY)
    known = ~np.isnan(rows.severity)
    truth, rows = rows.severity[known], rows.take(np.flatnonzero(known))
    if (outputs := rows.score if rows.severity_estimate is None else rows.severity_estimate) is None:
        return Estimate(reason=NO_SCORES), Estimate(reason=NO_SCORES)
    _, first, person = np.unique(rows.person, return_index=True, return_inverse=True)
    people = replace(rows.take(first), weight=np.ones(len(first)))
    usual_truth, within, between = _person_means(rows, person, truth), [], []
    for output in outputs:
        usual = _person_means(rows, person, output)
        # Rounded, so that what does not vary within a person has no correlation, rather than that of noise.
        within.append(
            _pearson(rows, (truth - usual_truth[person]).round(9), (output - usual[person]).round(9))
        )
        between.append(_pearson(people, usual_truth, usual))
    reason = "the true scores or the model's do not vary enough"
    return Estimate.over_seeds(within, reason), Estimate.over_seeds(between, reason)


def _pearson(rows: Predictions, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    def correlation(*sums: np.ndarray) -> np.ndarray:
        count, of_x, of_y, xx, yy, xy = sums
        return (xy - of_x * of_y / count) / np.sqrt((xx - of_x**2 / count) * (yy - of_y**2 / count))

    if not (np.ptp(x) and np.ptp(y)):
        return np.full(3, np.nan)
    return jackknife_correlation(rows, [np.ones(len(x)), x, y, x * x, y * y, x * y], correlation)


def _courses(rows: Predictions, times: pd.Series) -> Iterator[CoursePoint]:
    """Mean courses of the people whose true scores fell most, changed least and rose most.

    Each person's samples are cut into the same number of stages, so every point of a course is a mean
    of the same people, who are never fewer than a group may be. It is a departure from their own means.
    """
    truth, outputs = rows.label.astype(float), rows.score
    if rows.severity is not None and rows.severity_estimate is not None:
        truth, outputs = rows.severity, rows.severity_estimate
    if outputs is None:
        return
    columns = {
        "time": times.reindex(rows.sample_ids).to_numpy()[rows.sample],
        "estimated": outputs.mean(axis=0),
    }
    visits = pd.DataFrame({"person": rows.person, "true": truth, **columns}).dropna()
    visits = visits.groupby(["person", "time"], as_index=False).mean()
    counts = visits.groupby("person")["time"].transform("size")
    repeated = visits["person"][counts > 1].value_counts()
    if len(repeated) < FEWEST_IN_A_GROUP:
        return
    stages = min(MOST_STAGES, int(repeated.median()))
    visits["stage"] = visits.groupby("person").cumcount() * stages // counts + 1
    by_stage = visits[counts >= stages].groupby(["person", "stage"])[["true", "estimated"]].mean()
    by_stage -= by_stage.groupby("person").transform("mean")
    change = by_stage["true"].xs(stages, level="stage") - by_stage["true"].xs(1, level="stage")
    if not (courses := min(len(change) // FEWEST_IN_A_GROUP, max(_COURSES))):
        return
    ranked = change.sort_values(kind="stable").index.to_numpy()
    for name, people in zip(_COURSES[courses], np.array_split(ranked, courses), strict=True):
        margin = stdtrit(len(people) - 1, 1 - ALPHA / 2)
        for stage, own in by_stage.loc[people].groupby("stage"):
            true, estimated = (
                Estimate(*(own[column].mean() + margin * own[column].sem() * np.array([0, -1, 1])).tolist())
                for column in ("true", "estimated")
            )
            yield CoursePoint(name, int(str(stage)), len(people), true, estimated)
