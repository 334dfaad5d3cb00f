"""Exact evaluation of terms, and the confirmation of counterexamples."""
