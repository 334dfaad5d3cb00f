"""Lowering Python to the intermediate language. Start with `values`, `flow` and `expressions`."""
