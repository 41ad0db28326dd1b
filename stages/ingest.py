"""Read the source into validated Parquet tables, and split its people."""

from fairrefuse.config import load_params
from fairrefuse.steps.ingest import ingest

ingest(load_params())
