"""One network's own probability. Named in `methods`, it gives a method for each modality."""

from fairrefuse.fusion.rules.ensemble import fit, score

__all__ = ["fit", "score"]
