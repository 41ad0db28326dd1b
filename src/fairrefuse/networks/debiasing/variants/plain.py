"""No debiasing."""

from fairrefuse.networks.debiasing.head import Head

Variant = Head
