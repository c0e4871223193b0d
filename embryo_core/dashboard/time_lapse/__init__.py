"""The Time-lapse page: the player, and what stands around it."""
