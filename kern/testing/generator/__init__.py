"""Contracts as Hypothesis properties. This runs in the project's interpreter, where kern is not installed."""
