"""Figures, PDFs, tables and every sentence about a result."""
