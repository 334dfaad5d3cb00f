"""A run's evidence as a zip file that can be checked again."""
