"""Strings and sequences in a search. `theory` orders the checks; docs/internals/prover.md has the idea."""
