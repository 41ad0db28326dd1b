"""How many windows hold too little data, by group."""

import pandas as pd

from fairrefuse.base.wording import count
from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.disclosure import FEWEST_IN_A_RATE, parts_to_withhold, shown_groups, too_few
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.samples import left_out
from fairrefuse.cohort.scan import Scan


def count_windows(scan: Scan) -> Observations:
    """A table of each timed modality's missing windows. It includes samples that lack every modality."""
    if "window_end" not in scan.listed:
        return
    reasons = scan.listed["sample_id"].map(left_out(scan.losses))
    samples = scan.listed[reasons.isna() | (reasons == "no_features")]
    rows = []
    for name, pooled in scan.pooled.items():
        if pooled.sequence:
            missing = ~samples["sample_id"].isin(scan.samples["sample_id"][pooled.present])
            rows += _rows(name, samples, missing)
            if missing.any():
                message = f"Too little {name} data to use: {count(int(missing.sum()), 'window')}."
                yield Finding("thin_windows", message, False, tuple(samples["sample_id"][missing]))
    columns = ["modality", scan.params.data.attribute, "windows", "with too little data", "%"]
    yield Table("Windows", columns, rows)


def _rows(modality: str, samples: pd.DataFrame, missing: pd.Series) -> list[list[Cell]]:
    people, lacking = samples["person_id"].to_numpy(), missing.to_numpy()
    shown = shown_groups(samples["group"], samples["person_id"])
    parts = {group: samples["group"].eq(group).fillna(False).to_numpy(bool) for group in shown}
    others = {"": ~samples["group"].isin(shown).to_numpy()}
    withheld = parts_to_withhold(others | parts, lambda own: too_few(people[own & lacking], FEWEST_IN_A_RATE))
    rows: list[list[Cell]] = []
    for group, own in {**parts, "(all)": samples["sample_id"].notna().to_numpy()}.items():
        thin, windows = int(lacking[own].sum()), int(own.sum())
        counts: list[Cell] = [None, None] if group in withheld else [thin, round(100 * thin / windows, 1)]
        rows.append([modality, group, windows, *counts])
    return rows
