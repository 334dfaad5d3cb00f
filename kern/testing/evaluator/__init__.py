"""Evaluates conditions on live objects, for python/rulings.py. It needs only the library of Python 3.9.

Start at calls.py. Evaluating a contract leaves the call as it was: a condition that could change anything is
evaluated in a fork, where every object keeps its identity, and `old` reads a snapshot.
"""
