"""Questions that take many fits to answer. A study gives figures, and no model."""
