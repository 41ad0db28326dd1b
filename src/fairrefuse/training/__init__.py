"""Fitting encoders and applying them."""
