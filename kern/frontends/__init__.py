"""Thin callers of the library. Private."""
