"""The one way in which building a sort or a term fails."""


class IllFormed(Exception):
    """A sort or term that breaks the rules of the logic, or a limit."""
