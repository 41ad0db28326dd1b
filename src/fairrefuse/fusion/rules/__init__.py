"""The built-in fusion rules and baselines, one module each."""
