"""What can be an attribute, and how a pair of them is named."""

import pandas as pd

from fairrefuse.base.errors import FairReFuseError

MOST_GROUPS = 50
CROSS = " & "


def refuse_many_groups(values: pd.Series, where: str) -> None:
    if (groups := values.nunique()) > MOST_GROUPS:
        raise FairReFuseError(
            f"{where}: `{values.name}` has {groups:,} different values, and at most {MOST_GROUPS} can be "
            "groups. Put them in bands, or name another column."
        )
