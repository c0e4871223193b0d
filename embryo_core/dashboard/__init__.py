"""What the pages draw: a folder for each page that needs several files, and shared widgets."""
