"""The built-in sources, one module each. A source takes a corpus and gives a `Cohort`."""
