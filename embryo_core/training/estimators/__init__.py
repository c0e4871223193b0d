"""The learners that recipes are built from."""
