"""The built-in debiasing variants, one module each."""
