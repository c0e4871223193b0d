"""Find, crop, check and normalise an embryo."""
