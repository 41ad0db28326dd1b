"""Recordings and transcripts: finding them, decoding them, and running an extractor over them."""
