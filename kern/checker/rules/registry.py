"""The table of rules, and what a rule may look at."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from kern.checker.circuits import Circuits
from kern.checker.polynomials import Polynomials
from kern.checker.rejection import Rejected
from kern.logic.numerals import Rational
from kern.logic.obligation import Obligation
from kern.logic.terms import Term

if TYPE_CHECKING:
    from kern.checker.models.evaluator import Evaluator

# A disjunction. It holds in every model of the assertions, whatever its free variables are.
Clause = tuple[Term, ...]
Numbers = tuple[Rational, ...]

# Takes the context and the step's terms, and by keyword its `premises` and `numbers` if it has any.
Rule = Callable[..., Clause]
ARule = TypeVar("ARule", bound=Rule)

RULES: dict[str, Rule] = {}


class Context:
    def __init__(self, obligation: Obligation) -> None:
        self.terms = obligation.terms
        self.signature = obligation.signature
        self.assertions = frozenset(obligation.assertions)
        self.polynomials = Polynomials(self.terms)
        self.circuits = Circuits(self.terms)

    @cached_property
    def evaluator(self) -> "Evaluator":
        from kern.checker.models.evaluator import Evaluator

        return Evaluator(self.terms, self.signature)


def rule(function: ARule) -> ARule:
    RULES[function.__name__] = function
    return function


def choice(numbers: Numbers, count: int) -> int:
    """The step's one number, which picks among `count` cases."""
    if len(numbers) != 1 or not isinstance(numbers[0], int) or not 0 <= numbers[0] < count:
        raise Rejected(
            f"expected one number from 0 to {count - 1}" if count else "there is no case to choose"
        )
    return numbers[0]
