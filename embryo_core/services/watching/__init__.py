"""Import what an incubator or a camera leaves in a folder, and keep its questions for a person."""
