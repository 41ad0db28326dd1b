"""Each modality's lengths and gaps."""

import numpy as np
import pandas as pd

from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan

UNEQUAL_SECONDS = 20
# A modality that is this many times as long as another was not recorded with it.
_UNRELATED_RATIO = 200
_SERIOUS_GAP_SHARE, _SERIOUS_GAP_SECONDS = 0.8, 120


def describe_modalities(scan: Scan) -> Observations:
    """A table of each modality's lengths and missing data, with findings on gaps and empty features."""
    rows: list[list[Cell]] = []
    # Gaps and unequal lengths are ordinary in windows of daily life, and have a table of their own.
    in_windows = "window_end" in scan.samples
    yield from () if in_windows else _unequal_lengths(scan)
    for name, pooled in scan.pooled.items():
        frames = pooled.frames[pooled.present]
        masked = 1 - pooled.observed.sum() / frames.sum()
        missing = np.average(scan.stats[name]["missing"][pooled.present], weights=frames)
        lengths = [int(np.quantile(frames, share, method="lower")) for share in (0, 0.5, 1)]
        shares = [round(100 * float(share), 1) for share in (masked, missing)]
        rows.append([name, len(pooled.features), int((~pooled.present).sum()), *lengths, *shares])
        yield from () if in_windows else _gaps(name, scan)
        absent = scan.samples["sample_id"][~pooled.present]
        lacking = tuple(absent[~absent.isin(scan.unreadable(name))])
        if lacking and not (in_windows and pooled.sequence):
            message = f"Kept without {name}: {count(len(lacking), 'sample')}."
            yield Finding("missing_modality", message, warning=False, samples=lacking)
        if empty := np.array(pooled.features)[np.isnan(pooled.means).all(axis=0)].tolist():
            yield Finding("empty_features", f"These {name} features have no value at all: {abridge(empty)}.")
    columns = ["modality", "features", "samples without", "min frames", "median frames", "max frames"]
    yield Table("Lengths and missing data", [*columns, "% frames masked", "% cells missing"], rows)


def _gaps(name: str, scan: Scan) -> list[Finding]:
    gaps = scan.stats[name]["gap"]
    if not (named := tuple(scan.samples["sample_id"][gaps > 0])):
        return []
    message = (
        f"Some {name} recordings have a long gap with no usable frame, of up to {gaps.max():,.0f} s: "
        f"{count(len(named), 'sample')}. The model sees only the rest."
    )
    # Seconds without a face are ordinary. Minutes, or most of a recording, can change a result.
    serious = (gaps > scan.stats[name]["seconds"] * _SERIOUS_GAP_SHARE) | (gaps >= _SERIOUS_GAP_SECONDS)
    return [Finding("long_gaps", message, warning=bool(serious.any()), samples=named)]


def _unequal_lengths(scan: Scan) -> list[Finding]:
    seconds = pd.DataFrame({name: stats["seconds"] for name, stats in scan.stats.items()})
    unequal = seconds.max(axis=1) - seconds.min(axis=1) > UNEQUAL_SECONDS
    named = tuple(scan.samples["sample_id"][unequal])
    if not unequal.any():
        return []
    if unequal.mean() >= 0.5:
        usual = seconds.median().dropna()
        message = (
            f"Most samples' modalities differ in length: {usual.idxmin()} lasts a median of "
            f"{usual.min():,.0f} s, and {usual.idxmax()} {usual.max():,.0f} s. "
            "If they were recorded together, one is cut short or has a wrong rate (`reading.array_rate`)."
        )
        return [
            Finding("unequal_lengths", message, warning=bool(usual.max() < _UNRELATED_RATIO * usual.min()))
        ]
    message = f"Modalities differ by over {UNEQUAL_SECONDS} s in length: {count(len(named), 'sample')}."
    return [Finding("unequal_lengths", message, warning=False, samples=named)]
