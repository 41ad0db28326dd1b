"""Stored features, and the numeric tools that every later stage shares."""
