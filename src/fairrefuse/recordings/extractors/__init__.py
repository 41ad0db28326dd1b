"""A recording or transcript to frames of features. One file is one extractor, which defines:

READS: "audio", "video", "text", or "turns" for everyone's times, with `participant` or no speaker
extract(media: Media, settings: ExtractSettings) -> Recording

It may also define `LIBRARIES`, the distributions that it needs, `EXTRA`, the extra of fairrefuse that
installs them, and `EXAMPLE_MODEL` if it needs `model`. It imports heavy libraries inside its functions.
"""
