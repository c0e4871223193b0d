"""Watch the product in use: what was shown, what came of it, and whether the pictures drift."""
