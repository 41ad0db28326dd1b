"""Read the source into validated Parquet tables, and split its people."""

from fairrefuse.errors import exit_on_error
from fairrefuse.ingest.store import ingest
from fairrefuse.params.base import load_params
from fairrefuse.params.ingest import IngestParams

with exit_on_error():
    ingest(load_params(IngestParams))
