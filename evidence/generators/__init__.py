"""Inputs that the tests, the soundness campaign and the comparison with Lean share."""
