"""Find, crop and check an embryo, under each preprocessing's name."""
