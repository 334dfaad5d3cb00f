"""Sorts, terms and obligations: the language that every other part speaks. Trusted, private."""
