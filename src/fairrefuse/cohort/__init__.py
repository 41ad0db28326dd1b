"""A study's people and their recordings, whatever files they came from.

A source gives a `Cohort`. `scan` reads it once into samples, splits and pooled features, `screening` takes
out what would leak, and `checks` describes the rest. Everything that they have to say is a `Finding`.
"""
