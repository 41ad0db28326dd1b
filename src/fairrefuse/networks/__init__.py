"""Encoders, debiasing variants, and their training."""
