"""The `embryo` command."""
