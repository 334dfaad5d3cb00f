"""Bit-vectors as integers. Circuits cannot reach the laws of division, or of conversion, at real widths."""

from functools import reduce

from kern.checker.circuits import is_predicate
from kern.checker.rejection import Rejected
from kern.checker.rules.registry import Clause, Context, rule
from kern.logic.derived import build
from kern.logic.sorts import INT
from kern.logic.terms import Term, Terms


@rule
def word_range(context: Context, word: Term) -> Clause:
    """0 <= value(t) < 2^width."""
    terms = context.terms
    value = terms.apply("ubv_to_int", word)
    limit = _power(terms, word.sort.width)
    return (terms.all_of([terms.at_most(terms.number(0, INT), value), terms.less(value, limit)]),)


@rule
def word_value(context: Context, term: Term) -> Clause:
    """An operator or a comparison of bit-vectors, in terms of the values of its arguments."""
    terms = context.terms
    if is_predicate(term) and term.op != "bit":
        left, right = (_signed(terms, a) if term.op == "bvsle" else _value(terms, a) for a in term.args)
        return (terms.equal(term, terms.apply("=" if term.op == "=" else "<=", left, right)),)
    return (terms.equal(_value(terms, term), _meaning(terms, term)),)


def _value(terms: Terms, word: Term) -> Term:
    return terms.apply("ubv_to_int", word)


def _power(terms: Terms, exponent: int) -> Term:
    return terms.number(1 << exponent, INT)


def _signed(terms: Terms, word: Term) -> Term:
    value, width = _value(terms, word), word.sort.width
    below_zero = build(terms, "-", [value, _power(terms, width)])
    return terms.apply("ite", terms.less(value, _power(terms, width - 1)), value, below_zero)


def _meaning(terms: Terms, word: Term) -> Term:
    args, width, zero = word.args, word.sort.width, terms.number(0, INT)
    values = [_value(terms, arg) for arg in args if arg.sort.kind == "BitVec"]
    largest = terms.number((1 << width) - 1, INT)
    match word.op:
        case "bv":
            return terms.number(word.params[0], INT)
        case "ite":
            return terms.apply("ite", args[0], *values)
        case "bvnot":
            return build(terms, "-", [largest, *values])
        case "concat":
            return reduce(
                lambda high, low: terms.apply(
                    "+", terms.apply("*", _power(terms, low.sort.width), high), _value(terms, low)
                ),
                args[1:],
                values[0],
            )
        case "bvudiv":
            return terms.apply("ite", terms.equal(values[1], zero), largest, terms.apply("div", *values))
        case "bvurem":
            return terms.apply("ite", terms.equal(values[1], zero), values[0], terms.apply("mod", *values))
        case "bvadd" | "bvsub" | "bvneg" | "bvmul":
            exact = build(terms, {"bvadd": "+", "bvmul": "*"}.get(word.op, "-"), values)
        case "sign_extend":
            exact = _signed(terms, args[0])
        case "extract":
            exact = terms.apply("div", values[0], _power(terms, word.params[1]))
        case "bvshl" | "bvlshr" if args[1].op == "bv":
            scale = _power(terms, min(args[1].params[0], width))
            exact = terms.apply("*" if word.op == "bvshl" else "div", values[0], scale)
        case _:
            raise Rejected("this operator has no meaning in integers alone")
    return terms.apply("mod", exact, _power(terms, width))
