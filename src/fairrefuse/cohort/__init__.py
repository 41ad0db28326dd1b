"""From the user's files to validated recordings, samples, splits and findings.

`formats` reads single files, `sources` gathers a corpus into a `Cohort`, `scan` validates and splits
it in one pass, and `checks` describes what was read.
"""
