"""The parts of `fairrefuse_plus`: experts give scores, which are blended, corrected and calibrated."""
