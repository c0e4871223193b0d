"""Metrics, buckets and tests of significance, as pure functions."""
