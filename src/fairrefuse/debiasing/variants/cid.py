"""The paper's causal interventional debiasing."""

from fairrefuse.debiasing.head import InterventionHead

Variant = InterventionHead
