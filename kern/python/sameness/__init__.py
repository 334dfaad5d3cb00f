"""That two versions behave alike: by normal form in `definitions`, or by one `joint` program."""

# The modules that make a graph call each other as Python's grammar does, so they are imported in one order.
from kern.python.sameness import statements as statements
