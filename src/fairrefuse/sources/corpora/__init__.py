"""What the readers of published corpora share."""
