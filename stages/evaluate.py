"""Judge the exported model on one of the study's other cohorts."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.evaluate.cohort import evaluate_named_cohort, print_evaluation

# The path is read here, not passed, so that no shell sees it.
print_evaluation(evaluate_named_cohort(sys.argv[1], load_params()))
