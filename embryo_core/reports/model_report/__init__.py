"""A model's report for publication, along the TRIPOD+AI statement (Collins et al. 2024)."""
