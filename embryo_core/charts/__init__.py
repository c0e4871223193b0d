"""Plotly figures and printed reports."""
