"""The built-in experts, one module each. `fusion/plus/expert.py` says what a module defines."""
