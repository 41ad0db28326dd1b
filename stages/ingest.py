"""Read the source into validated Parquet tables, and split its people."""

from fairrefuse.core.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.ingest import IngestParams
from fairrefuse.pipeline.ingest import ingest

with exit_on_error():
    ingest(load_params(IngestParams))
