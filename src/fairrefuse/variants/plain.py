"""No debiasing."""

from fairrefuse.models.head import Head

Variant = Head
