"""What a source is like, before any training. No check changes the data, the splits or a model."""
