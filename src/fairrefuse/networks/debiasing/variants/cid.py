"""The paper's causal interventional debiasing."""

from fairrefuse.networks.debiasing.head import InterventionHead

Variant = InterventionHead
