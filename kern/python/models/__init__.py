"""Python's library, written in the subset that kern reads, over the primitives in `primitives`.

Lowering reads these files as source. They also run, so the tests compare each with the real thing.
"""
