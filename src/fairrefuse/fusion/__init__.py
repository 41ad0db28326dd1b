"""What every fusion rule shares: its evidence, fitting rows and threshold."""
