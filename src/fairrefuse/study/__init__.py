"""Creating, pointing and checking a study folder."""
