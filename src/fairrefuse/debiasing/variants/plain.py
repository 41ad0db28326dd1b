"""No debiasing."""

from fairrefuse.debiasing.head import Head

Variant = Head
