"""Searches that need no trust: whatever they propose, the checker checks."""
