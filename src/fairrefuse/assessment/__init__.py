"""Every statistic, without torch. `assess.assess` turns predictions into a `results.Assessment`.

`study.assess_study` and `second_cohort.assess_second_cohort` add what the stages stored.
"""
