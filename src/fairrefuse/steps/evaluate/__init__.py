"""`fairrefuse evaluate` and its stage: a frozen model, judged on another labelled cohort."""
