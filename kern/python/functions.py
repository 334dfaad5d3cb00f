"""The obligations of one contracted function."""

import ast
from collections.abc import Hashable, Iterable
from functools import cached_property

from kern.il.conditions import Conditions, Violation, obligation
from kern.il.formulas import Formulas
from kern.logic.obligation import Obligation
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.python.contracted import AnyFunction
from kern.python.hints import Hint
from kern.python.lower import shapes
from kern.python.lower.claims import ALLOWED, RETURNED, Claim, lowered
from kern.python.lower.context import Plan
from kern.python.lower.values import Listed, Mapped, Text, Value, View, descendants
from kern.python.modules import Module
from kern.python.termination import Termination


class Translation:
    """Raises `Unsupported`. The inputs are any that the annotations and `requires` allow."""

    def __init__(
        self,
        module: Module,
        function: AnyFunction,
        unrolling: int | None = None,
        hints: tuple[Hint, ...] = (),
    ) -> None:
        self._module, self._node = module, function
        self.claim = claim = lowered(module, function, unrolling, Plan(hints=hints))
        cx, self.f = claim.cx, claim.cx.f
        self.conditions = conditions = _conditions(claim)
        self.allowed = conditions.marks.get(ALLOWED, self.f.false)
        (entering := Conditions(self.f)).add(claim.entry)
        self._on_entry = len(entering.violations)  # How many of the violations come before the body.
        self._returns = conditions.marks.get(RETURNED, self.f.false)
        self.violations = [each for each in conditions.violations if not each.label.is_gap]
        self.gaps = [each for each in conditions.violations if each.label.is_gap]
        self.ensures = module.markers_of(function, "ensures")
        self.may_diverge = bool(module.markers_of(function, "diverges"))
        self.diverging_calls = cx.diverging_calls
        self.has_cut_loops = bool(conditions.rounds)
        self.is_recursive = any(each.recursions for each in cx.summaries)
        self.assumptions = sorted(
            cx.assumptions | ({"the stack is deep enough"} if self.is_recursive else set())
        )

    def _again(self) -> Claim:
        """Symbols are numbered, and an obligation must be the same whatever was asked for before it."""
        return lowered(self._module, self._node, self.claim.cx.unrolling, self.claim.cx.plan)

    def _fails(self, violations: Iterable[Violation]) -> Obligation:
        fails = self.f.either(*(each.condition for each in violations))
        # Stated apart, what every violation rests on is at the top, where the solver simplifies with it.
        is_shared = not self.claim.cx.summaries and not self._on_entry
        return obligation(self.f, (self.allowed, fails) if is_shared else (fails,))

    @cached_property
    def cases(self) -> list[list[Violation]]:
        """Where there are quantifiers, each line and hint is proved apart: that is far less work."""
        groups: dict[tuple[int, Hashable], list[Violation]] = {}
        for each in self.violations:
            groups.setdefault((each.label.line, each.label.hint), []).append(each)
        has_quantifier = any(
            e.op == "forall" for e in subterms(*(each.condition for each in self.violations))
        )
        return list(groups.values()) if has_quantifier else [self.violations]

    def correctness(self, case: int | None = None) -> Obligation:
        """Has no model if nothing goes wrong, or else nothing of one case."""
        return self._fails(self.violations if case is None else self.cases[case])

    def completeness(self) -> Obligation:
        """Has no model if the contract leaves nothing unsaid, such as a `raise` that is reached."""
        return self._fails(self.gaps)

    def with_short_lists(self, whole: Obligation, longest: int) -> Obligation:
        f = self.f
        short = [
            f.at_most(each, f.integer(longest))
            for each in lengths_in(f, [*self.claim.arguments.values(), *self.claim.inputs.values()])
        ]
        return obligation(f, (*whole.assertions, *short))

    def termination(self) -> Termination:
        claim = self._again()
        return Termination(claim.cx, _conditions(claim))

    def callable(self) -> Obligation:
        return obligation(self.f, [self.allowed])

    def returning(self) -> Obligation:
        """Has a model if some call returns, or is one that the contract says must raise."""
        must_raise = self.claim.promises.must_raise if self.claim.promises else self.f.false
        # A loop may be meant to run for ever, if nothing is promised of a return.
        rounds = self.conditions.rounds if self.may_diverge and not self.ensures else ()
        goes_on = [e.repeats for e in rounds if isinstance(self.claim.cx.cuts[e.number].node, ast.While)]
        return obligation(self.f, (self.allowed, self.f.either(self._returns, must_raise, *goes_on)))

    def wrong_result(self, constant: int | None = None) -> Obligation:
        """Has a model if `ensures` rules out some result of the right type, or else this constant."""
        claim = self._again()
        f, conditions = claim.cx.f, Conditions(claim.cx.f)
        conditions.add((*claim.entry, *claim.with_any_outcome(constant)))
        return obligation(
            f, [f.either(*(each.condition for each in conditions.violations[self._on_entry :]))]
        )


def _conditions(claim: Claim) -> Conditions:
    conditions = Conditions(claim.cx.f)
    conditions.add((*claim.entry, *claim.body))
    for summary in claim.cx.summaries:
        conditions.add(summary.body)
    return conditions


def lengths_in(f: Formulas, values: Iterable[Value]) -> list[Term]:
    """Of the lists, strings and tables, but for those inside another."""
    found = []
    for each in (atom for value in values for atom in descendants(value)):
        items = each.keys if isinstance(each, Mapped) else each.items if isinstance(each, Listed) else None
        items = shapes.characters(f, each) if isinstance(each, Text) else items
        if isinstance(items, View) and not items.length.has_free:
            found.append(items.length)
    return found
