"""The exported model.

It takes one method's checkpoints, neighbour banks and fusion. It stores them, and scores new samples.
"""
