"""Plotly figures, each with the numbers behind it."""
