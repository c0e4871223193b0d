"""The Upload page. Until an upload is saved, it exists only in its own browser session."""
