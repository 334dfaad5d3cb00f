"""Bit-vectors in a search that reads them as integers, in place of circuits."""

from collections.abc import Iterable, Iterator

from kern.checker.circuits import WORDS, is_predicate
from kern.checker.rejection import Rejected
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.builder import Builder, Step

# Circuits for a product or a quotient of unknowns wider than this are mostly out of reach.
_WIDEST_EASY_PRODUCT = 8


def suits_integers(formulas: Iterable[Term]) -> bool:
    terms = list(subterms(*formulas))
    if any(term.sort.kind == "FloatingPoint" for term in terms):  # A float is known only by its bits.
        return False
    for term in terms:
        if term.op in ("ubv_to_int", "int_to_bv"):
            return True
        if term.op in ("bvudiv", "bvurem", "bvmul") and term.sort.width > _WIDEST_EASY_PRODUCT:
            unknowns = sum(arg.op != "bv" for arg in term.args)
            if unknowns > (term.op == "bvmul"):
                return True
    return False


def integer_axioms(builder: Builder, term: Term) -> Iterator[Step]:
    if is_predicate(term) and term.op != "bit":
        yield builder.axiom("word_value", term)
    elif term.sort.kind == "BitVec":
        yield builder.axiom("word_range", term)
        if term.op in WORDS:
            try:
                yield builder.axiom("word_value", term)
            except Rejected:  # A bitwise operator: only its circuit says what it does.
                yield from (builder.axiom("positional", word) for word in (term, *term.args))
