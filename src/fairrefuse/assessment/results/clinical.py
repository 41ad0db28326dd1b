"""The clinical and severity figures of the method that the report is about, overall and by group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.assessment import clinical, severity
from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.calibration import calibration_line
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.metrics import Metrics, decided_for_few, headcount, published
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results.attributes import SEVERITY
from fairrefuse.cohort.disclosure import parts_to_withhold, too_few
from fairrefuse.report.wording import EVERYONE


@dataclass(frozen=True)
class _Part:
    """The rows of one group, or of everyone."""

    attribute: str
    group: str | None
    grouping: Grouping
    rows: Predictions

    def names(self) -> Metrics:
        return {"attribute": self.attribute, "group": EVERYONE if self.group is None else self.group}

    def counts(self) -> Metrics:
        count = headcount(self.rows, self.grouping, self.group)
        return {"people": count.people, "positive_people": count.positive_people}

    def published(self, estimates: Mapping[str, Estimate]) -> Metrics:
        return published(self.grouping, self.group, estimates)


def clinical_results(
    predictions: Predictions, attributes: Mapping[str, Grouping], prevalence: float | None = None
) -> Metrics:
    """The first of `attributes` is the main one. Each list of rows starts with everyone."""
    parts = list(_parts(predictions, attributes))
    size, main = predictions.size(), next(iter(attributes))
    thresholds = clinical.decision_thresholds(predictions).tolist()
    return {
        "samples": [
            part.names() | part.counts() | part.published(_clinical(part.rows) | calibration_line(part.rows))
            for part in parts
        ],
        # Within each part, as a person's group may change between visits.
        "people": [
            part.names() | part.counts() | part.published(_clinical(clinical.by_person(part.rows)))
            for part in parts
            if size.samples > size.people
        ],
        "prevalence": prevalence,
        "at_prevalence": [
            part.names() | part.published(clinical.at_prevalence(part.rows, prevalence))
            for part in parts
            if prevalence
        ],
        "decision_curve": [
            point
            for part in parts
            if part.attribute in ("", main) and part.grouping.may_show(part.group)
            for point in _decision_curve(part, thresholds)
        ],
    }


def _clinical(rows: Predictions) -> dict[str, Estimate]:
    few = [name for name, decision in (("ppv", True), ("npv", False)) if decided_for_few(rows, decision)]
    return clinical.clinical_metrics(rows) | dict.fromkeys(few, Estimate(reason=WITHHELD))


def _decision_curve(part: _Part, thresholds: list[float]) -> Iterator[Metrics]:
    """Two points of the scores' curve differ by the people between them, so these must be enough."""
    rows, last_shown = part.rows, -np.inf
    for threshold in thresholds:
        benefits = clinical.net_benefit(rows, threshold)
        if rows.score is not None and benefits["scores"].value is not None:
            above = rows.score >= threshold
            between = (rows.score >= last_shown) & ~above
            # By group, it would leave the rest of everyone's step to subtraction.
            if part.group is not None or any(too_few(rows.person[at.any(axis=0)]) for at in (between, above)):
                benefits["scores"] = Estimate(reason=WITHHELD)
            else:
                last_shown = threshold
        yield part.names() | {"threshold": threshold} | _plain(benefits)


def severity_results(
    predictions: Predictions, attributes: Mapping[str, Grouping], samples: pd.DataFrame, scale: Metrics
) -> Metrics | None:
    """None unless the samples kept the scores behind their labels. `scale` is what is known of those."""
    if SEVERITY not in samples:
        return None
    by_sample = samples.set_index("sample_id")[SEVERITY].reindex(predictions.sample_ids)
    scores = by_sample.to_numpy(float, na_value=np.nan)[predictions.sample]
    main, grouping = next(iter(attributes.items()))
    if np.isnan(scores).all() or not grouping.may_show(None):
        return None
    bands = list(_band_rows(predictions, scores, main, grouping))
    cutoff = scale.get("cutoff")
    if cutoff is None:
        cutoff = float(np.nanmin(scores[predictions.label], initial=np.nanmax(scores)))
    gaps = [
        {"attribute": name, **row}
        for name, grouping in attributes.items()
        if CROSS not in name
        for row in _gaps(predictions, grouping, scores - cutoff)
    ]
    return {"instrument": scale.get("instrument"), "cutoff": cutoff, "bands": bands, "gaps": gaps}


def _band_rows(
    predictions: Predictions, scores: np.ndarray, attribute: str, grouping: Grouping
) -> Iterator[Metrics]:
    """The groups' rates and the bands' are this table's margins, so a band is split by all groups or none."""
    bands = severity.severity_bands(scores, predictions.label, predictions.person)
    codes = grouping.of_rows(predictions)
    members = {name: codes == code for code, name in enumerate(grouping.names) if grouping.may_show(name)}
    rest = ~np.logical_or.reduce([np.zeros(len(codes), bool), *members.values()])
    only_unknown = not grouping.groups_withheld and len(members) == len(grouping.names)
    lines = [*members.values(), *([] if only_unknown else [rest])]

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
                names = {"band": band, "attribute": by, "group": group}
                rates = severity.band_rates(predictions, cell)
                yield names | {"people": predictions.size(cell).people} | _plain(rates)


def _gaps(predictions: Predictions, grouping: Grouping, scores: np.ndarray) -> Iterator[Metrics]:
    if grouping.reference not in grouping.names:
        return
    codes, reference = grouping.of_rows(predictions), grouping.names.index(grouping.reference)
    others = [code for code in range(len(grouping.names)) if code != reference and code in codes]
    for code in others:
        rows = np.flatnonzero(np.isin(codes, [code, reference]) & ~np.isnan(scores))
        gap = severity.extra_severity(predictions.take(rows), scores[rows], codes[rows] == code, len(others))
        if not (grouping.may_show(grouping.names[code]) and grouping.may_show(grouping.reference)):
            gap = Estimate(reason=WITHHELD)
        yield {"group": grouping.names[code], "reference": grouping.reference, "extra_points": vars(gap)}


def _parts(predictions: Predictions, attributes: Mapping[str, Grouping]) -> Iterator[_Part]:
    yield _Part("", None, next(iter(attributes.values())), predictions)
    for attribute, grouping in attributes.items():
        for group, rows in grouping.split(predictions).items() if CROSS not in attribute else ():
            if len(rows.label):
                yield _Part(attribute, group, grouping, rows)


def _plain(estimates: Mapping[str, Estimate]) -> Metrics:
    return {name: vars(estimate) for name, estimate in estimates.items()}
