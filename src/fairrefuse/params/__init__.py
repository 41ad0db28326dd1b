"""Validated views of params.yaml: one model per stage, holding just the keys that it reads."""
