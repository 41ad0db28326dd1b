"""Training an encoder with a variant's head, and applying it.

It takes recordings and a `Fold`. It gives a `Checkpoint`, and from that the `Embedded` outputs of any sample.
"""
