"""The built-in encoders, one module each.

An encoder takes a batch of one modality's scaled recordings and gives one vector a sample, phi(x).
`layers` holds the parts that they share.
"""
