"""Processes that can be killed, and that die with kern. Private."""
