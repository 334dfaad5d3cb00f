"""Confining experiments with Landlock and seccomp. See docs/internals/confinement.md.

This runs in the project's interpreter, so it imports only itself and the standard library of Python 3.9.
The libraries for Landlock and seccomp would have to be installed there.
"""
