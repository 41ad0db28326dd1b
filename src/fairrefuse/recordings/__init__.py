"""Recordings and transcripts to frames of features. `Extraction` does this for one modality.

It finds each sample's `Input` (`places`, `inputs`): a file, and the participant's part of it (`turns`,
`speakers`). A `Step` (`running`) hands that to an extractor as `Media`, and `cache` keeps the outcome.
"""
