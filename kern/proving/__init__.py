"""Driving the solver and the checker, and wording their answers as evidence."""
