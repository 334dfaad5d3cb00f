"""Faults put into source, for a judge to catch. Private."""
