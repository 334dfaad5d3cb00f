"""Puts the same questions to kern and to the Lean definitions, and requires the same answers."""
