"""Starts the dashboard, and guards every request to it."""
