"""What a lab keeps: database, pictures, models and jobs."""
