"""From a recording to its clock, its events and the frames that are scored."""
