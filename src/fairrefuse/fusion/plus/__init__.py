"""The parts of `fairrefuse_plus` that no other rule uses."""
