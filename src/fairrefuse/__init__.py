"""Train a multimodal depression detector and learn whom it fails."""

__version__ = "0.1.0"
