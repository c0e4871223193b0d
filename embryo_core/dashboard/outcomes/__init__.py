"""What the page "Outcomes" draws."""
