"""Errors by the questionnaire score from which the labels came."""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise

import numpy as np

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.logistic import fit_logistic
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.rates import share
from fairrefuse.assessment.results import CROSS, EVERYONE, Severity, SeverityBand, SeverityGap
from fairrefuse.cohort.disclosure import parts_to_withhold, too_few

# PHQ-8 and PHQ-9 share these: minimal, mild, moderate, moderately severe and severe.
PHQ_STARTS, PHQ_CUTOFF, PHQ_HIGHEST = (0, 5, 10, 15, 20), 10, 27


def assess_severity(
    predictions: Predictions,
    attributes: Mapping[str, Grouping],
    instrument: str | None,
    cutoff: float | None,
) -> Severity | None:
    """One method's decisions by the scores behind the labels. None where those are unknown."""
    if (scores := predictions.severity) is None:
        return None
    main, grouping = next(iter(attributes.items()))
    if np.isnan(scores).all() or not grouping.may_show(None):
        return None
    if cutoff is None:
        cutoff = float(np.nanmin(scores[predictions.label], initial=np.nanmax(scores)))
    gaps = [
        gap
        for attribute, groups in attributes.items()
        if CROSS not in attribute
        for gap in _gaps(predictions, scores - cutoff, attribute, groups)
    ]
    return Severity(instrument, cutoff, list(_bands(predictions, scores, main, grouping)), gaps)


def _bands(
    predictions: Predictions, scores: np.ndarray, attribute: str, grouping: Grouping
) -> Iterator[SeverityBand]:
    """The groups' rates and the bands' are this table's margins, so a band is split by all groups or none."""
    bands = severity_bands(scores, predictions.label, predictions.person)
    codes, flagged = grouping.of_rows(predictions), predictions.prediction
    members = {name: codes == code for code, name in enumerate(grouping.names) if grouping.may_show(name)}
    lines = list(members.values())
    if grouping.groups_withheld or len(members) < len(grouping.names):
        lines.append(~np.logical_or.reduce([np.zeros(len(codes), bool), *lines]))

    def exposes(rows: np.ndarray) -> bool:
        return any(too_few(predictions.person[rows & line]) for line in lines)

    unsplit: set[str] = set()
    for label in (False, True):
        side = {name: rows for name, rows in bands.items() if (predictions.label[rows].mean() > 0.5) == label}
        unsplit |= parts_to_withhold(dict(sorted(side.items(), key=lambda band: band[1].sum())), exposes)
    for band, rows in bands.items():
        cells = [(attribute, name, rows & own) for name, own in members.items() if band not in unsplit]
        for by, group, cell in [("", EVERYONE, rows), *cells]:
            if cell.any():
                yield SeverityBand(
                    band,
                    by,
                    group,
                    people=predictions.size(cell).people,
                    flagged=share(predictions, cell, flagged),
                    errors=share(predictions, cell, flagged != predictions.label),
                )


def _gaps(
    predictions: Predictions, above_cutoff: np.ndarray, attribute: str, grouping: Grouping
) -> Iterator[SeverityGap]:
    if (reference := grouping.reference) is None or reference not in grouping.names:
        return
    codes, reference_code = grouping.of_rows(predictions), grouping.names.index(reference)
    others = {code: name for code, name in enumerate(grouping.names) if name != reference and code in codes}
    for code, group in others.items():
        gap = Estimate(reason=WITHHELD)
        if grouping.may_show(group) and grouping.may_show(reference):
            rows = np.flatnonzero(np.isin(codes, [code, reference_code]) & ~np.isnan(above_cutoff))
            gap = extra_severity(predictions.take(rows), above_cutoff[rows], codes[rows] == code, len(others))
        yield SeverityGap(attribute, group, reference, gap)


def severity_bands(severity: np.ndarray, label: np.ndarray, person: np.ndarray) -> dict[str, np.ndarray]:
    """Each band's rows, by name, from mild to severe. A missing score is in none.

    Scores that fit the PHQ get its bands. Otherwise each label's scores are cut at their median.
    A band of too few people joins its neighbour on the same side of the cut-off.
    """
    known = ~np.isnan(severity)
    scores, positive = severity[known], label[known]
    whole = bool((scores == scores.round()).all())
    fits_cutoff = np.mean((scores >= PHQ_CUTOFF) == positive) > 0.98  # corpora have a few faulty labels
    if whole and fits_cutoff and scores.min() >= 0 and scores.max() <= PHQ_HIGHEST:
        starts = list(map(float, PHQ_STARTS))
    else:
        sides = [side for side in (scores[~positive], scores[positive]) if side.size]
        starts = np.unique([np.quantile(side, [0, 0.5], method="higher") for side in sides]).tolist()
    starts = _without_small_bands(starts, scores, positive, person[known])

    def name(start: float, end: float) -> str:
        if end == math.inf:
            return f"{start:.4g} or more"
        if not whole:
            return f"{start:.4g} to under {end:.4g}"
        return f"{start:g}" if end - start == 1 else f"{start:g} to {end - 1:g}"

    bands = {
        name(*ends): (severity >= ends[0]) & (severity < ends[1]) for ends in pairwise([*starts, math.inf])
    }
    return {name: rows for name, rows in bands.items() if rows.any() and not too_few(person[rows])}


def _without_small_bands(
    starts: list[float], scores: np.ndarray, label: np.ndarray, person: np.ndarray
) -> list[float]:
    bands = [(scores >= start) & (scores < end) for start, end in pairwise([*starts, math.inf])]
    filled = [(start, rows) for start, rows in zip(starts, bands, strict=True) if rows.any()]
    for _, side in groupby(filled, lambda band: label[band[1]].mean() > 0.5):
        (first, merged), *rest = side
        for start, rows in rest:
            if too_few(person[merged]) or too_few(person[rows]):
                merged = merged | rows
                starts = [other for other in starts if not first < other <= start]
            else:
                first, merged = start, rows
    return starts


def extra_severity(
    predictions: Predictions, above_cutoff: np.ndarray, member: np.ndarray, comparisons: int = 1
) -> Estimate:
    """How far above the cut-off a `member` must score, to be flagged as often as the others are at it.

    `above_cutoff` is each row's score minus the cut-off. Each side has its own logistic curve, so that a gap
    among healthy people alone is not read as one among cases. The interval is Fieller's, and its error is
    shared among `comparisons` groups.
    """
    if member.all() or not member.any():
        return Estimate(reason="one of the two groups has no scores")
    spread = above_cutoff.std() or 1.0
    scaled, by_seed = above_cutoff / spread, []
    for flagged in predictions.prediction:
        fit = fit_logistic(predictions, flagged, scaled * ~member, scaled * member, member)
        if fit is None:
            return Estimate(reason="there are too few people, or a group's decisions are all the same")
        slope, offset = fit.coefficients[2:]
        error = fit.critical_t(comparisons) ** 2 * fit.covariance[2:, 2:]
        # The distances d at which offset + d * slope does not differ significantly from 0.
        a, b, c = slope**2 - error[0, 0], slope * offset - error[0, 1], offset**2 - error[1, 1]
        if slope <= 0 or a <= 0:
            return Estimate(reason="the chance of being flagged does not clearly rise with the score")
        root = math.sqrt(b**2 - a * c)
        by_seed.append(spread * np.array([-offset / slope, (-b - root) / a, (-b + root) / a]))
    return Estimate.over_seeds(by_seed, "")
