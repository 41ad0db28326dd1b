"""From a source's cohort to validated tables, splits and findings."""
