"""The version, kept below every package that writes it into a file."""

__version__ = "0.3.0"
