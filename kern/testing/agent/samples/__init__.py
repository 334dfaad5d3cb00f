"""Noting the calls that tests make of some functions, as code that makes them again."""
