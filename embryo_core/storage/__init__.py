"""All SQL, originals, caches and backups. It knows no use case and no user."""
