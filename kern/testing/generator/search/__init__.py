"""Searching for a failing call by running the function. Start at loop.py.

Arguments are made as Python text and then evaluated, so the call that is reported is the call that was made,
objects and aliases included. Hypothesis gives values without their text, and takes as long to load as a whole
search does, so this needs only the library of Python 3.9.
"""
