"""Copy a workspace to one ZIP file or to a folder of backups, and bring it back."""
