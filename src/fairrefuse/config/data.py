"""The `data` block: where the data are, and which groups are compared."""

from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.config.types import Name, Settings


class DataSettings(Settings):
    source: Name = "simulated"
    """simulated, nhanes, table, dvlog, daic-woz, e-daic, lmvd or a plugin."""
    path: Path = paths.NO_PATH
    """The source's folder or file."""
    attribute: str = "gender"
    """The column whose groups are debiased and audited. `init` finds one that means gender or sex."""
    reference: str | None = None
    """The group that the others are measured against. `null`: the largest."""
