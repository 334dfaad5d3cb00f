"""Contracts in Python comments, as obligations. Nothing is imported to make them. Trusted, private."""
