"""The exported model.

It holds one method's plan of reading, networks and fusion. It is stored, loaded, and scores new people.
"""
