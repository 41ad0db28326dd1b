"""What the model relies on, and what reveals the group: permutation importance on held-out people."""
