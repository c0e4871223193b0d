"""Pictures, archives and sheets, read into records."""
