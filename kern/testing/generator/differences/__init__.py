"""Searching for a call on which two versions of a function differ. Start at main.py."""
