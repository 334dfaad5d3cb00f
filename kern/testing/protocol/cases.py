"""The values that a parametrized test is given. Its ids do not tell: `x0` is whatever comes first."""

from ...codec import Message


class Argument(Message):
    whole: str  # Like a repr, but equal in any process for an equal value. A long one ends in a digest.
    outline: str  # The same, with only the class of each object of the code under test.


class Case(Message):
    name: str  # Pytest's.
    arguments: dict[str, Argument]
