"""The paper's causal interventional debiasing."""

from fairrefuse.models.head import InterventionHead

Variant = InterventionHead
