"""From predictions to the metrics files and the report."""
