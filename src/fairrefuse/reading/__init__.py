"""File readers. Each takes one file and gives frames, or a table of people, labels or predictions."""
