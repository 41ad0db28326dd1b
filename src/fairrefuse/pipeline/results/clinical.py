"""The clinical and severity figures of the method that the report is about, overall and by group."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fairrefuse.evaluation import clinical, severity
from fairrefuse.evaluation.attributes import CROSS
from fairrefuse.evaluation.calibration import calibration_line
from fairrefuse.evaluation.estimate import Estimate
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.report.wording import EVERYONE

SEVERITY = "severity"
# A smaller cell would come close to giving one person's score and decision.
FEWEST_IN_A_BAND = 5


def clinical_results(
    predictions: Predictions, attributes: Mapping[str, Grouping], prevalence: float | None = None
) -> Metrics:
    """The first of `attributes` is the main one. Each list of rows starts with everyone."""
    parts = list(_parts(predictions, attributes))
    size, main = predictions.size(), next(iter(attributes))
    people = list(_parts(clinical.by_person(predictions), attributes)) if size.samples > size.people else []
    return {
        "samples": [
            names | _counts(rows) | _plain(clinical.clinical_metrics(rows) | calibration_line(rows))
            for names, rows in parts
        ],
        "people": [names | _counts(rows) | _plain(clinical.clinical_metrics(rows)) for names, rows in people],
        "prevalence": prevalence,
        "at_prevalence": [
            names | _plain(clinical.at_prevalence(rows, prevalence)) for names, rows in parts if prevalence
        ],
        "decision_curve": [
            {**names, "threshold": threshold, **_plain(clinical.net_benefit(rows, threshold))}
            for names, rows in parts
            if names["attribute"] in ("", main)
            for threshold in clinical.decision_thresholds(predictions).tolist()
        ],
    }


def severity_results(
    predictions: Predictions, attributes: Mapping[str, Grouping], samples: pd.DataFrame, scale: Metrics
) -> Metrics | None:
    """None unless the samples kept the scores behind their labels. `scale` is what is known of those."""
    if SEVERITY not in samples:
        return None
    by_sample = samples.set_index("sample_id")[SEVERITY].reindex(predictions.sample_ids)
    scores = by_sample.to_numpy(float, na_value=np.nan)[predictions.sample]
    if np.isnan(scores).all():
        return None
    main, grouping = next(iter(attributes.items()))
    codes = grouping.of_rows(predictions)
    members = {name: codes == code for code, name in enumerate(grouping.names)}
    bands = [
        {"band": band, "attribute": attribute, "group": name, "people": predictions.size(cell).people}
        | _plain(severity.band_rates(predictions, cell))
        for band, rows in severity.severity_bands(scores, predictions.label).items()
        if predictions.size(rows).people >= FEWEST_IN_A_BAND
        for attribute, name, cell in [
            ("", EVERYONE, rows),
            *((main, name, rows & members[name]) for name in _safe_groups(predictions, rows, members)),
        ]
    ]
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


def _safe_groups(predictions: Predictions, band: np.ndarray, members: Mapping[str, np.ndarray]) -> list[str]:
    """The groups to show in a band. Neither they nor the rest, which subtraction gives, may be too few."""
    sizes = {name: predictions.size(band & rows).people for name, rows in members.items()}
    shown = [name for name, people in sizes.items() if people >= FEWEST_IN_A_BAND]
    if 0 < predictions.size(band).people - sum(sizes[name] for name in shown) < FEWEST_IN_A_BAND:
        shown.remove(min(shown, key=sizes.__getitem__))
    return shown


def _gaps(predictions: Predictions, grouping: Grouping, scores: np.ndarray) -> Iterator[Metrics]:
    if grouping.reference not in grouping.names:
        return
    codes, reference = grouping.of_rows(predictions), grouping.names.index(grouping.reference)
    others = [code for code in range(len(grouping.names)) if code != reference and code in codes]
    for code in others:
        rows = np.flatnonzero(np.isin(codes, [code, reference]) & ~np.isnan(scores))
        gap = severity.extra_severity(predictions.take(rows), scores[rows], codes[rows] == code, len(others))
        yield {"group": grouping.names[code], "reference": grouping.reference, "extra_points": vars(gap)}


def _parts(
    predictions: Predictions, attributes: Mapping[str, Grouping]
) -> Iterator[tuple[Metrics, Predictions]]:
    yield {"attribute": "", "group": EVERYONE}, predictions
    for attribute, grouping in attributes.items():
        for group, rows in grouping.split(predictions).items() if CROSS not in attribute else ():
            if len(rows.label):
                yield {"attribute": attribute, "group": group}, rows


def _counts(rows: Predictions) -> Metrics:
    return {"people": rows.size().people, "positive_people": rows.size(rows.label).people}


def _plain(estimates: Mapping[str, Estimate]) -> Metrics:
    return {name: vars(estimate) for name, estimate in estimates.items()}
