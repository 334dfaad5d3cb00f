"""A project's claims: what it holds, what was measured of it, and what earlier runs saw."""
