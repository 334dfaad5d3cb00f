"""Showing that a green test can fail."""
