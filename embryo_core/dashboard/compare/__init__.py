"""The Compare page: the ranking as cards, and the closer views beneath it."""
