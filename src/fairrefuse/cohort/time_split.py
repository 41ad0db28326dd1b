"""The split by time: earlier labels train, and the same people's later windows test."""

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params

# Windows that cross the cut are lost, so less than this is left for training.
EARLIER_SHARE = 0.75


def sides_by_time(samples: pd.DataFrame, params: Params) -> pd.Series:
    """For each labelled sample, `train`, `test`, or the reason that it is neither.

    Every training label is before one moment, and no test window starts before it.
    """
    if "label_time" not in samples or samples["label_time"].isna().any():
        raise FairReFuseError(
            "`split_by: time` needs every label's date. Name its column in `reading.label_time` "
            "(--label-time), or set `split_by: person`."
        )
    taken = samples["label_time"]
    starts, ends = samples.get("window_start", taken), samples.get("window_end", taken)
    if params.split_date:
        cut = pd.Timestamp(params.split_date)
    else:
        cut = starts.quantile(EARLIER_SHARE, interpolation="higher")
    earlier, later = (taken < cut) & (ends <= cut), starts >= cut
    known = samples["person_id"].isin(samples["person_id"][earlier])
    if not (later & known).any():
        raise FairReFuseError(
            f"Nobody has a label before {cut:%Y-%m-%d} and a whole window after it, so time cannot split "
            "this study there. Choose another `split_date` or a shorter `reading.window`, or set "
            "`split_by: person`."
        )
    sides = pd.Series("crosses_split", index=samples.index)
    return sides.mask(earlier, "train").mask(later, "only_later").mask(later & known, "test")
