"""What `plan` looks at in an obligation to choose a strategy."""

from kern.logic.derived import NUMBERS
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.logic.walk import subterms


class Features:
    def __init__(self, obligation: Obligation) -> None:
        self.terms = terms = list(subterms(*obligation.assertions))
        self.ops = {term.op for term in terms}
        self.sorts = {term.sort for term in terms}
        self.has_recursion = bool(obligation.signature.definitions)
        self.has_bit_vectors = any(sort.kind == "BitVec" for sort in self.sorts)
        # Real arithmetic may have Int numerals, and even an `ite` of them.
        self.has_integers = any(
            term.sort is INT and term.op not in ("int", "ite", "+", "*") for term in terms
        )
        self.has_nested_ite = sum(term.op == "ite" and term.args[2].op == "ite" for term in terms) > 200

    def is_nonlinear(self) -> bool:
        return any(map(_is_nonlinear, self.terms))

    def is_plain_arithmetic(self) -> bool:
        """Linear, with no other theory, and with no `distinct` whose pairs would outnumber the terms."""
        pairs = sum(len(term.args) ** 2 // 2 for term in self.terms if term.op == "distinct")
        return (
            {BOOL} < self.sorts <= {BOOL, INT, REAL}
            and pairs < len(self.terms)
            and all(map(_is_plain, self.terms))
        )

    def has_choices(self) -> bool:
        """Whether it is more than a conjunction of bounds and equations."""
        denied = {term.negated.op for term in self.terms if term.op == "not"}
        return bool(self.ops & {"or", "=>", "ite", "distinct"} or denied & {"and", "="})

    def is_difference_logic(self) -> bool:
        return "<=" in self.ops and all(map(_fits_difference_logic, self.terms))

    def depth(self) -> int:
        """Levels of `ite` do not count: kern's search makes an equation of each."""
        depths: dict[Term, int] = {}
        for term in self.terms:
            depths[term] = (term.op != "ite") + max((depths[arg] for arg in term.args), default=0)
        return max(depths.values(), default=0)

    def is_costly_to_flatten(self) -> bool:
        """Z3 flattens n nested connectives one level at a time, in a proof of size n * n."""
        widths: dict[Term, int] = {}
        for term in self.terms:
            if term.op in ("and", "or", "=>"):
                width = sum(widths.get(arg.atom, 1) if _merges(term, arg) else 1 for arg in term.args)
                widths[term] = min(len(self.terms), width)
        return sum(widths.values()) > 4 * len(self.terms) + 1000


def _is_nonlinear(term: Term) -> bool:
    if term.op in ("div", "mod", "/"):
        return term.args[1].op not in NUMBERS
    return term.op == "*" and sum(arg.op not in NUMBERS for arg in term.args) > 1


def _is_plain(term: Term) -> bool:
    if term.op in ("div", "mod", "/"):
        return term.args[1].op in NUMBERS and term.args[1].params[0] != 0
    return (
        term.op != "forall"
        and not (term.args and term.op in ("function", "witness"))
        and not _is_nonlinear(term)
    )


def _fits_difference_logic(term: Term) -> bool:
    if term.op == "+":
        return sum(arg.op not in NUMBERS for arg in term.args) <= 2
    if term.op == "*":
        return len(term.args) == 2 and term.args[0].params == (-1,)
    return not term.args or (term.sort is BOOL and term.op != "function")


def _merges(outer: Term, inner: Term) -> bool:
    return ((outer.op == "and") == (inner.atom.op == "and")) == (inner.op != "not")
