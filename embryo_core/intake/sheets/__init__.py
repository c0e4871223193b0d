"""From CSV and xlsx files to rows of facts."""
