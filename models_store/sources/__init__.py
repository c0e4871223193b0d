"""Build the models that ship with the project, from public data."""
