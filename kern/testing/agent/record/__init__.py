"""Observing the real run."""
