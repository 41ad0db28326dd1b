"""Every statistic, as pure functions without torch.

It takes `Predictions` and a `Grouping`, and gives metrics with intervals and verdicts as plain data.
"""
