"""A trained model outside the pipeline: storing it, and scoring new people."""
