"""Read the source into validated Parquet tables, and split its people."""

from fairrefuse.params.base import load_params
from fairrefuse.params.ingest import IngestParams
from fairrefuse.pipeline.ingest import ingest

ingest(load_params(IngestParams))
