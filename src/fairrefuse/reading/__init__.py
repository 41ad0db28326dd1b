"""Readers for the files that sources are made of."""
