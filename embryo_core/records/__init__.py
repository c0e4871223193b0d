"""The lab's words as typed values."""
