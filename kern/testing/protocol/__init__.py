"""What kern and its processes in the project's interpreter say to each other, as JSON lines.

Both sides load this, so it runs on Python 3.9, where annotations that are evaluated cannot use `|`.
kern masks secrets in the fields named in `PROSE`. Others hold names and paths that must match exactly.
"""

PROSE = frozenset(
    ("text", "traceback", "output", "reason", "cause", "refusal", "values", "doubt", "missing", "pytest")
)
