"""From an encoder's vector to class logits, and the loss that trains both.

`cid` is the paper's Module 1, `head` is the base class of a variant, and `variants` holds the built-in ones.
"""
