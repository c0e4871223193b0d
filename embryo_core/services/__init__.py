"""One file a use case. Rights are checked and the trail is written here."""
