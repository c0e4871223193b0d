"""The lab's words as types, with their rules. No input or output."""
