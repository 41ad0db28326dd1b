"""From each modality's outputs to one score and decision.

`consistency` scores agreement with training neighbours, `rules` holds the fusion rules, and `protocol`
fits any rule on the same rows with the same threshold rule.
"""
