"""What `fairrefuse_plus` corrects."""

from collections.abc import Sequence

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.storage import Arrays

_NOT_ATTRIBUTES = ("sample_id", "person_id", "label", "group", "severity")


def further_attributes(wanted: Sequence[str], samples: pd.DataFrame) -> list[str]:
    """The columns of the samples table that `wanted` names, but for `data.attribute`, which always counts."""
    columns = {name.casefold(): name for name in samples if name not in _NOT_ATTRIBUTES}
    found = {name: name if name in columns.values() else columns.get(name.casefold()) for name in wanted}
    if unknown := [name for name, column in found.items() if column is None]:
        raise FairReFuseError(
            f"`fusion.plus.attributes` names {', '.join(unknown)}, but the attributes are: "
            f"{', '.join(columns.values()) or 'none'}. Choose among those, or add a column of bands."
        )
    return [it for it in dict.fromkeys(found.values()) if it and not samples[it].equals(samples["group"])]


def is_corrected(state: Arrays) -> bool:
    return bool(state["offsets"].any() or state["shortcut"].any())
