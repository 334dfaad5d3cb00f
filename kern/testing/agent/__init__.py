"""What runs inside the project's pytest, where kern need not be installed.

So it imports only itself, pytest and the standard library of Python 3.9, and reports plain data.
"""
