"""Public archives whose tables need more than the usual reading."""
