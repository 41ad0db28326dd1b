"""Each modality's lengths and gaps."""

import numpy as np
import pandas as pd

from fairrefuse.data.checks.result import Cell, Result, Table
from fairrefuse.data.cohort import Finding
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.data.scan import Scan
from fairrefuse.data.wording import count

UNEQUAL_SECONDS = 20


def describe_modalities(scan: Scan) -> Result:
    rows: list[list[Cell]] = []
    findings = _unequal_lengths(scan)
    for name, pooled in scan.pooled.items():
        frames = pooled.frames[pooled.present]
        masked = 1 - pooled.observed.sum() / frames.sum()
        missing = np.average(scan.stats[name]["missing"][pooled.present], weights=frames)
        lengths = [int(np.quantile(frames, share, method="lower")) for share in (0, 0.5, 1)]
        shares = [round(100 * float(share), 1) for share in (masked, missing)]
        rows.append([name, len(pooled.features), int((~pooled.present).sum()), *lengths, *shares])
        if lacking := tuple(scan.samples["sample_id"][~pooled.present]):
            message = f"Kept without {name}: {count(len(lacking), 'sample')}."
            findings.append(Finding("missing_modality", message, warning=False, samples=lacking))
        if empty := np.array(pooled.features)[np.isnan(pooled.means).all(axis=0)].tolist():
            findings.append(
                Finding("empty_features", f"These {name} features have no value at all: {abridge(empty)}.")
            )
    columns = ["modality", "features", "samples without", "min frames", "median frames", "max frames"]
    return Result(
        findings, Table("Lengths and missing data", [*columns, "% frames masked", "% cells missing"], rows)
    )


def _unequal_lengths(scan: Scan) -> list[Finding]:
    seconds = pd.DataFrame({name: stats["seconds"] for name, stats in scan.stats.items()})
    unequal = seconds.max(axis=1) - seconds.min(axis=1) > UNEQUAL_SECONDS
    named = tuple(scan.samples["sample_id"][unequal])
    # Where most samples differ, the modalities were not recorded together.
    if not 0 < unequal.mean() < 0.5:
        return []
    message = f"Modalities differ by over {UNEQUAL_SECONDS} s in length: {count(len(named), 'sample')}."
    return [Finding("unequal_lengths", message, warning=False, samples=named)]
