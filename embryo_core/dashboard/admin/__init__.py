"""The Admin page: a file for each of its tabs."""
