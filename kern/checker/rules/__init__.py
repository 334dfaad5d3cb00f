"""The calculus. Each rule computes a clause from its arguments; docs/internals/checker.md states them."""

from kern.checker.rules import (
    arithmetic,
    arrays,
    bitvectors,
    boolean,
    datatypes,
    equality,
    floats,
    integer_values,
    quantifiers,
    regexes,
    strings,
)
from kern.checker.rules.registry import RULES, Clause, Context

__all__ = [
    "RULES",
    "Clause",
    "Context",
    "arithmetic",
    "arrays",
    "bitvectors",
    "boolean",
    "datatypes",
    "equality",
    "floats",
    "integer_values",
    "quantifiers",
    "regexes",
    "strings",
]
