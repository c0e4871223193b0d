"""Measurements. docs/benchmarks.md holds the current figures."""
