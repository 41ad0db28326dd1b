"""Probe each modality's embeddings for the group, and find the inputs that the model relies on."""

from fairrefuse.config import load_params
from fairrefuse.steps.probe import probe

probe(load_params())
