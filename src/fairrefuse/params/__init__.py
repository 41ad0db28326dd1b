"""The schema of params.yaml.

It takes the file and gives validated objects. Each stage has a model of just the keys that it reads,
and `StudyParams` has them all.
"""
