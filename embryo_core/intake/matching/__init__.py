"""Which embryo each file and row is about."""
