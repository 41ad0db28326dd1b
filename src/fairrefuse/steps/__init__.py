"""The steps of a study, which the stages, the commands and the classifier all call.

A step takes parameters and a study's root. It reads the files of earlier steps there, and writes its own.
"""
