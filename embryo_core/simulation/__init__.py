"""A made-up clinic, for the demo workspace and for tests."""
