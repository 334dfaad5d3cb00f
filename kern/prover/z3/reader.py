"""Z3's terms as kern's."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kern.logic import sorts
from kern.logic.derived import SEQUENCE_NAMES, STANDARD, build
from kern.logic.errors import IllFormed
from kern.logic.numerals import parse_rational
from kern.logic.sorts import INT, REAL, Sort
from kern.logic.terms import Term, Terms
from kern.prover.variables import array_difference
from kern.prover.z3 import api
from kern.prover.z3.api import Handle, Pointer, handle, unsigneds
from kern.prover.z3.writer import Writer

Maker = Callable[[list[Term]], Term]
_Shape = tuple[Pointer, list[Pointer]]  # A term's declaration, if it has one, and its parts.

_RENAMED = {
    "~": "=",
    "iff": "=",
    "if": "ite",
    "bv2int": "ubv_to_int",
    "int2bv": "int_to_bv",
    "roundNearestTiesToEven": "RNE",
    "roundNearestTiesToAway": "RNA",
    "roundTowardPositive": "RTP",
    "roundTowardNegative": "RTN",
    "roundTowardZero": "RTZ",
} | {f"{name}_i": name for name in ("bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod")}
_RENAMED |= {spelling: name for name, spelling in SEQUENCE_NAMES.items()}
_SPECIAL_FLOATS = ("+zero", "-zero", "+oo", "-oo", "NaN")


class Foreign(Exception):
    """The term uses a symbol of Z3's own that means nothing to kern."""


def _by_zero(op: str, terms: Terms, dividend: Term, divisor: Term | None = None) -> Term:
    return build(terms, op, [dividend, divisor or terms.bit_vector(0, dividend.sort.width)])


def _power(terms: Terms, base: Term, exponent: Term) -> Term:
    if exponent.op not in ("int", "real") or exponent.params[0] not in range(1, 257):
        raise Foreign("^")
    return build(terms, "*", [base] * exponent.params[0])


def _repeated(terms: Terms, text: Term, times: Term) -> Term:
    if text.sort.kind == "Seq" and times.op == "int":
        return build(
            terms, "str.++", [text] * times.params[0] or [terms.make("seq.empty", (), text.sort.args)]
        )
    if text.op != "string" or times.op != "int":
        raise Foreign("str.power")
    return terms.make("string", (), (text.params[0] * times.params[0],))


def _from_bits(terms: Terms, *bits: Term) -> Term:
    one, zero = terms.bit_vector(1, 1), terms.bit_vector(0, 1)
    return build(terms, "concat", [terms.apply("ite", bit, one, zero) for bit in reversed(bits)])


_INTERNAL: dict[str, Callable[..., Term]] = {
    "^": _power,
    "str.power": _repeated,
    "seq.power": _repeated,
    "mkbv": _from_bits,
    "and": lambda t, *args: t.all_of(args),
    "or": lambda t, *args: t.any_of(args),
    "xor3": lambda t, *args: build(t, "xor", args),
    "carry": lambda t, a, b, c: t.apply("ite", t.equal(a, b), a, c),
    "bvumul_noovfl": lambda t, *args: -build(t, "bvumulo", args),
    "bvredor": lambda t, a: t.apply("bvnot", build(t, "bvcomp", [a, t.bit_vector(0, a.sort.width)])),
    "bvredand": lambda t, a: build(t, "bvcomp", [t.apply("bvnot", a), t.bit_vector(0, a.sort.width)]),
    "array-ext": array_difference,
}
for _op in ("/", "div", "mod", "bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod"):
    _INTERNAL[f"{_op}0"] = partial(_by_zero, _op)


class Reader:
    def __init__(self, writer: Writer) -> None:
        self.z3 = writer.z3
        self.terms = terms = writer.obligation.terms
        self._writer = writer
        self._sorts = {pointer: sort for sort, pointer in writer.sorts.items()}
        self.known = {ast: term for term, ast in writer.asts.items()}
        self._unreadable: dict[Pointer, str] = {}  # With what is foreign in each.
        self._names: dict[Pointer, str] = {}
        self._makers: dict[Pointer, Maker] = {
            pointer: partial(_make, terms, op, params)
            for (op, params), pointer in writer.declarations.items()
        }
        # Symbols that Z3 introduced: the term that each stands for, and what makes a use of it from that.
        self.introduced: dict[Pointer, tuple[Pointer, Callable[[Term, list[Term]], Term]]] = {}

    def kind(self, ast: Pointer) -> int:
        return int(self.z3.call("get_ast_kind", ast))

    def declaration(self, ast: Pointer) -> Pointer:
        return self.z3.declaration(handle(ast))

    def arguments(self, ast: Pointer) -> list[Pointer]:
        return self._arguments(handle(ast))

    def _arguments(self, term: Handle) -> list[Pointer]:
        argument = self.z3.argument
        return [argument(term, place) for place in range(self.z3.count(term))]

    def name(self, declaration: Pointer) -> str:
        if declaration not in self._names:
            self._names[declaration] = self.z3.text(self.z3.call("get_decl_name", declaration))
        return self._names[declaration]

    def is_declared(self, declaration: Pointer) -> bool:
        return declaration in self._makers or declaration in self.introduced

    def parameters(self, declaration: Pointer) -> list[Any]:
        """Numbers, symbols as text, and terms as pointers."""
        call, found = self.z3.call, []
        for place in range(call("get_decl_num_parameters", declaration)):
            match call("get_decl_parameter_kind", declaration, place):
                case api.INT_PARAMETER:
                    found.append(call("get_decl_int_parameter", declaration, place))
                case api.RATIONAL_PARAMETER:
                    text = call("get_decl_rational_parameter", declaration, place).decode()
                    found.append(parse_rational(text))
                case api.SYMBOL_PARAMETER:
                    found.append(self.z3.text(call("get_decl_symbol_parameter", declaration, place)))
                case api.AST_PARAMETER:
                    found.append(call("get_decl_ast_parameter", declaration, place))
        return found

    def sort(self, pointer: Pointer) -> Sort:
        if pointer not in self._sorts:
            call = self.z3.call
            match call("get_sort_kind", pointer):
                case api.BV_SORT:
                    sort = sorts.bit_vector(call("get_bv_sort_size", pointer))
                case api.ARRAY_SORT:
                    index, element = (call(f"get_array_sort_{part}", pointer) for part in ("domain", "range"))
                    sort = sorts.array(self.sort(index), self.sort(element))
                case api.FLOAT_SORT:
                    sort = sorts.floating_point(
                        call("fpa_get_ebits", pointer), call("fpa_get_sbits", pointer)
                    )
                case _:
                    simple = {self._writer.sort(each): each for each in sorts.SIMPLE_SORTS.values()}
                    if pointer not in simple:
                        raise Foreign("a sort of Z3's own")
                    sort = simple[pointer]
            self._sorts[pointer] = sort
        return self._sorts[pointer]

    def sort_of(self, ast: Pointer) -> Sort:
        return self.sort(self.z3.call("get_sort", ast))

    def term(self, root: Pointer) -> Term:
        """Raises `Foreign`."""
        read, unreadable = self.known, self._unreadable
        pending: list[tuple[Pointer, _Shape | None]] = [(root, None)]
        while pending:
            ast, shape = pending.pop()
            if ast in read or (shape is None and ast in unreadable):
                continue
            declaration, parts = shape or self._shape(ast)
            args: list[Any] = list(map(read.get, parts))
            if None not in args:
                try:
                    read[ast] = self._build(ast, declaration, args)
                    unreadable.pop(ast, None)
                except (Foreign, IllFormed) as problem:
                    unreadable[ast] = str(problem)
            elif shape:
                unreadable[ast] = unreadable[parts[args.index(None)]]
            else:
                unreadable[ast] = "a symbol defined by itself"  # If it is met again before it is read.
                pending.append((ast, (declaration, parts)))
                pending += [(part, None) for part in parts if part not in read]
        if root not in read:
            raise Foreign(unreadable[root])
        return read[root]

    def _shape(self, ast: Pointer) -> _Shape:
        if declaration := self.z3.declaration(term := handle(ast)):
            parts = self._arguments(term)
            if declaration in self.introduced:
                parts.append(self.introduced[declaration][0])
            return declaration, parts
        return 0, [self.z3.call("get_quantifier_body", ast)] if self.kind(ast) == api.QUANTIFIER_AST else []

    def _build(self, ast: Pointer, declaration: Pointer, args: list[Term]) -> Term:
        if declaration in self._makers:
            return self._makers[declaration](args)
        if declaration in self.introduced:
            return self.introduced[declaration][1](args.pop(), args)
        if (kind := self.kind(ast)) == api.VAR_AST:
            return self.terms.bound(self.z3.call("get_index_value", ast), self.sort_of(ast))
        if kind == api.QUANTIFIER_AST:
            return self.binder(ast, args[0])
        if not args and (literal := self._literal(ast, kind)):
            return literal
        self._makers[declaration] = self._maker(ast, declaration)
        return self._makers[declaration](args)

    def bound_sorts(self, ast: Pointer) -> list[Sort]:
        call = self.z3.call
        places = range(call("get_quantifier_num_bound", ast))
        return [self.sort(call("get_quantifier_bound_sort", ast, place)) for place in places]

    def binder(self, ast: Pointer, body: Term) -> Term:
        if self.z3.call("is_lambda", ast):
            raise Foreign("lambda")
        if self.z3.call("is_quantifier_forall", ast):
            return self.terms.forall(self.bound_sorts(ast), body)
        return -self.terms.forall(self.bound_sorts(ast), -body)

    def _literal(self, ast: Pointer, kind: int) -> Term | None:
        call, terms, sort = self.z3.call, self.terms, self.sort_of(ast)
        if sort is sorts.STRING and call("is_string", ast):
            codes = unsigneds([0] * call("get_string_length", ast))
            call("get_string_contents", ast, len(codes), codes)
            return terms.make("string", (), ("".join(map(chr, codes)),))
        if sort.kind == "FloatingPoint":
            name = self.name(self.declaration(ast))
            if name in _SPECIAL_FLOATS:
                return build(terms, name, [], sort.indices)
            if name == "fp.numeral":
                bits = self._number(call("simplify", self.z3.make("fpa_to_ieee_bv", ast)))
                exponent, fraction = sort.indices[0], sort.indices[1] - 1
                fields = [(exponent + fraction, 1), (fraction, exponent), (0, fraction)]
                return terms.apply(
                    "fp", *(terms.bit_vector((bits >> low) % (1 << n), n) for low, n in fields)
                )
        if sort is REAL and call("is_algebraic_number", ast):
            low, high = (
                self._number(call(f"get_algebraic_number_{end}", ast, 60)) for end in ("lower", "upper")
            )
            coefficients = map(self._number, self.z3.vector(call("algebraic_get_poly", ast)))
            return terms.make("root", (), (low, high, *coefficients))
        if kind == api.NUMERAL_AST and sort.kind == "BitVec":
            return terms.bit_vector(self._number(ast), sort.width)
        return (
            terms.number(self._number(ast), sort) if kind == api.NUMERAL_AST and sort in (INT, REAL) else None
        )

    def _number(self, ast: Pointer) -> Any:
        return parse_rational(self.z3.call("get_numeral_string", ast).decode())

    def _maker(self, ast: Pointer, declaration: Pointer) -> Maker:
        terms, name = self.terms, self.name(declaration)
        name = _RENAMED.get(name, name)
        if name == "^" and self.sort_of(ast) is REAL:
            return lambda args: build(terms, "to_real", [_power(terms, *args)])
        if name in _INTERNAL:
            return lambda args: _INTERNAL[name](terms, *args)
        if name in ("const", "seq.empty"):
            return partial(_make, terms, name, self.sort_of(ast).args[:1])
        if name == "bit2bool":
            return partial(_make, terms, "bit", tuple(self.parameters(declaration)))
        if name == "not":
            return lambda args: -args[0]
        if name in ("=", "ite"):  # The commonest by far, and already in the core.
            return lambda args: terms.make(name, tuple(args))
        if name in STANDARD:
            indices = self.parameters(declaration) if STANDARD[name].indices else []
            return lambda args: build(terms, name, args, indices)
        return self.unknown_symbol(ast, declaration)

    def unknown_symbol(self, ast: Pointer, declaration: Pointer) -> Maker:
        raise Foreign(self.name(declaration))


def _make(terms: Terms, op: str, params: tuple[Any, ...], args: list[Term]) -> Term:
    return terms.make(op, tuple(args), params)
