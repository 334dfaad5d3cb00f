"""What a name means when it is applied to arguments."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from kern.logic.derived import STANDARD, applied, build
from kern.logic.errors import IllFormed
from kern.logic.sorts import DATATYPE, INT, PARAMETER, REAL, Sort, specialise
from kern.logic.symbols import Constructor, Function
from kern.logic.terms import Term, Terms
from kern.smtlib.coercion import Coercion
from kern.smtlib.dialects import COUNTS, EXTENSIONS, counted, respelt
from kern.smtlib.lambdas import array_of, elements
from kern.smtlib.literals import NEGATIVE_NUMBER, read_number
from kern.smtlib.macros import Macros
from kern.smtlib.scanner import Group, Node, Token
from kern.smtlib.scope import Macro, Member, Recursive, Scope
from kern.smtlib.sort_reader import read_sort
from kern.smtlib.syntax import error, exactly, integer, items, numeral, symbol, unknown
from kern.smtlib.theories import OPERATOR_NAMES
from kern.smtlib.unsupported import Unsupported, refuse_if_known

# Operators of other languages, for which no SMT-LIB name is a near miss.
_FOREIGN = {"==": "=", "!=": "distinct", "&&": "and", "%": "mod", "if": "ite", "->": "=>"}


class Applications:
    def __init__(self, terms: Terms, scope: Scope) -> None:
        self._terms = terms
        self._scope = scope
        self.coercion = Coercion(terms)
        self.macros = Macros(terms)
        self.expands_macros = True
        self.has_lambdas = False

    def apply(self, head: Node, args: list[Term], local_names: Iterable[str] = ()) -> Term:
        """`local_names` serves only to suggest a name for a misspelt one."""
        try:
            if not isinstance(head, Group):
                return self._named(head, args, None, local_names)
            if head.starts_with("as"):
                return self._qualified(head, args)
            return self._indexed(head, args)
        except IllFormed as problem:
            named = head.items[1] if isinstance(head, Group) else head
            subject = "" if str(problem).startswith(("this ", "a ")) else f"`{symbol(named)}` "
            raise error(head, f"{subject}{problem}") from None

    def _named(
        self, head: Node, args: list[Term], wanted: Sort | None, local_names: Iterable[str] = ()
    ) -> Term:
        name = symbol(head, "the name of a function")
        entry = self._scope.symbols.get(name)
        meaning = entry.meaning if entry else None
        if isinstance(meaning, Function):
            return self._call(meaning, args)
        if isinstance(meaning, Term):
            if args:
                raise IllFormed("is a constant and takes no arguments")
            return meaning
        if isinstance(meaning, Macro):
            call = self._call(meaning.stand_in, args)
            return self.macros.expand(call) if self.expands_macros else call
        if isinstance(meaning, Recursive):
            return self._call(meaning.function, args)
        if isinstance(meaning, Member):
            return self._member(meaning, args, wanted)
        if name in OPERATOR_NAMES or name in EXTENSIONS:
            self._scope.used_as_standard.add(name)
            return self._standard(name, args, [])
        if isinstance(head, Token) and NEGATIVE_NUMBER.fullmatch(head) and not args:
            self._scope.used_as_standard.add(name)
            return read_number(self._terms, head)
        if name.startswith("is-") and (member := self.constructor_named(name[3:])):
            return self._tester(member, args)
        if name in _FOREIGN:
            raise error(head, f"unknown function `{name}`; did you mean `{_FOREIGN[name]}`?")
        known = [
            *([*OPERATOR_NAMES, *EXTENSIONS] if args else ["true", "false"]),
            *self._scope.symbols,
            *local_names,
        ]
        raise self._scope.missing(head, "function" if args else "name", name, known)

    def _call(self, function: Function, args: list[Term]) -> Term:
        return self._terms.call(function, *self.coercion.to_each(function.domain, args))

    def _standard(self, name: str, args: list[Term], indices: list[int]) -> Term:
        terms, name = self._terms, OPERATOR_NAMES.get(name, name)
        if name in ("select", "store") and not indices and _has_several_indices(name, args):
            return self._nested(name, args)
        args = self.coercion.for_operator(name, args)
        if name not in EXTENSIONS:
            return respelt(terms, name, args, indices) or build(terms, name, args, indices)
        term = applied(terms, EXTENSIONS[name], args, indices)
        self.has_lambdas |= term.sort.kind == "Array"
        return term

    def _nested(self, name: str, args: list[Term]) -> Term:
        """An array with several indices is read as an array of arrays."""
        path, indices = args[:1], args[1:] if name == "select" else args[1:-1]
        for index in indices:
            path.append(self._standard("select", [path[-1], index], []))
        if name == "select":
            return path[-1]
        value = args[-1]
        for array, index in zip(path[-2::-1], indices[::-1], strict=True):
            value = self._standard("store", [array, index, value], [])
        return value

    def array_of(self, indices: Sequence[Sort], element: Term) -> Term:
        self.has_lambdas = True
        for index in reversed(indices):
            element = array_of(self._terms, index, element)
        return element

    def _constant_array(self, sort: Sort, args: list[Term]) -> Term:
        inner = sort.args[1]
        if inner.kind == "Array" and len(args) == 1 and args[0].sort is not inner:  # It has several indices.
            args = [self._constant_array(inner, args)]
        return self._terms.make("const", tuple(self.coercion.to_each([inner], args)), sort.args[:1])

    def _mapped(self, function: Node, arrays: list[Term]) -> Term:
        if not arrays:
            raise IllFormed("needs arguments")
        held = elements(self._terms, *arrays)
        if symbol(function) not in self._scope.symbols and held[0].sort.kind == "Array":
            # `=` would compare whole rows, where Z3 compares the items of an array with several indices.
            raise Unsupported("`map` of an operator over an array of arrays")
        element = self._named(function, held, None)
        return self.array_of(arrays[0].sort.args[:1], element)

    def _as_array(self, named: Node, args: list[Term]) -> Term:
        entry = self._scope.symbols.get(symbol(named))
        meaning = entry and entry.meaning
        function = meaning[0] if isinstance(meaning, Macro | Recursive) else meaning
        if args or not isinstance(function, Function) or not function.domain:
            raise IllFormed("takes the name of a function, and no arguments")
        element = self._named(named, list(self._terms.variables(function.domain)), None)
        return self.array_of(function.domain, element)

    def _qualified(self, head: Group, args: list[Term]) -> Term:
        _, named, written = exactly(head, "(as NAME SORT)", 3)
        sort = read_sort(self._scope, written)
        if symbol(named) == "const" and "const" not in self._scope.symbols:
            if sort.kind != "Array":
                raise error(written, "expected an array sort")
            term = self._constant_array(sort, args)
        elif symbol(named) == "seq.empty" and "seq.empty" not in self._scope.symbols:
            term = self._empty_sequence(written, sort, args)
        else:
            term = self._named(named, args, sort)
        if term.sort is not sort:
            raise error(written, f"this term has sort {term.sort}, not {sort}")
        return term

    def _empty_sequence(self, written: Node, sort: Sort, args: list[Term]) -> Term:
        if sort.kind == "String":
            return self._terms.make("string", tuple(args), ("",))
        if sort.kind != "Seq":
            raise error(written, "expected a sequence sort")
        return self._terms.make("seq.empty", tuple(args), sort.args)

    def _indexed(self, head: Group, args: list[Term]) -> Term:
        if not head.starts_with("_"):
            raise error(head, "expected the name of a function; is there one `(` too many?")
        _, named, *written = items(head, "(_ NAME INDEX...)", 3)
        name = symbol(named)
        if name == "is":
            constructor = _without_rank(exactly(head, "(_ is CONSTRUCTOR)", 3)[2])
            member = self.constructor_named(symbol(constructor))
            if member is None:
                raise self._scope.missing(
                    constructor, "constructor", symbol(constructor), [*self._scope.symbols]
                )
            return self._tester(member, args)
        if re.fullmatch("bv[0-9]+", name):
            width = numeral(exactly(head, "(_ bvVALUE WIDTH)", 3)[2])
            return self._terms.make("bv", tuple(args), (integer(named, name[2:]), width))
        if name in COUNTS:
            return counted(self._terms, name, args, list(map(_signed, written)))
        if name in ("map", "as-array"):
            function = _without_rank(exactly(head, f"(_ {name} FUNCTION)", 3)[2])
            return self._mapped(function, args) if name == "map" else self._as_array(function, args)
        entry = self._scope.symbols.get(name)
        if entry and isinstance(entry.meaning, Recursive) and written == ["0"]:  # As Z3 prints such a call.
            return self._named(named, args, None)
        if name not in OPERATOR_NAMES and not (name in EXTENSIONS and EXTENSIONS[name].indices):
            refuse_if_known("function", name)
            raise unknown(named, "indexed function", name, [n for n in STANDARD if STANDARD[n].indices])
        indices = [
            int(str(i)[2:], 16) if name == "char" and i.type == "HEXADECIMAL" else numeral(i) for i in written
        ]
        return self._standard(name, args, indices)

    def constructor_named(self, name: str) -> Member | None:
        entry = self._scope.symbols.get(name)
        if entry and isinstance(entry.meaning, Member) and entry.meaning.field is None:
            return entry.meaning
        return None

    def _tester(self, member: Member, args: list[Term]) -> Term:
        return self._terms.make(
            "tester", tuple(args), (_constructor_at(member, args[0].sort if args else None),)
        )

    def _member(self, member: Member, args: list[Term], wanted: Sort | None) -> Term:
        if member.field is not None:
            constructor = _constructor_at(member, args[0].sort if args else None)
            return self._terms.make("selector", tuple(args), (constructor, member.field))
        constructor = _constructor_at(member, wanted or self._instance(member, args))
        return self._terms.make(
            "constructor", tuple(self.coercion.to_each(constructor.fields, args)), (constructor,)
        )

    def _instance(self, member: Member, args: list[Term]) -> Sort:
        """Numerals are read as Int, and coerced. Only the choice of a datatype's instance can tell."""
        return _infer(member, [self._numeral_sort if arg.sort is INT else arg.sort for arg in args])

    @cached_property
    def _numeral_sort(self) -> Sort:
        """Decided once, so that a term keeps its meaning if the script goes on to leave its logic."""
        return REAL if self._scope.has_only_reals and "Int" not in self._scope.used_as_standard else INT


def _has_several_indices(name: str, args: list[Term]) -> bool:
    count = len(args) - (1 if name == "select" else 2)
    return count > 1 and args[0].sort.kind == "Array" and args[0].sort.args[1].kind == "Array"


def _without_rank(node: Node) -> Node:
    """Z3 may name a function as (NAME (SORT...) SORT)."""
    return exactly(node, "a name", 3)[0] if isinstance(node, Group) else node


def _signed(node: Node) -> int:
    is_negative = node.type == "SYMBOL" and re.fullmatch("-[0-9]+", str(node))
    return -integer(node, str(node)[1:]) if is_negative else numeral(node)


def _constructor_at(member: Member, sort: Sort | None) -> Constructor:
    declared = member.datatype.sort
    if sort is None or sort.kind != DATATYPE or sort.name != declared.name:
        raise IllFormed(f"belongs to the datatype {declared.name}, but got {sort or 'no argument'}")
    return member.datatype.constructors_at(sort)[member.constructor]


def _infer(member: Member, sorts: list[Sort]) -> Sort:
    """The instance of a parametric datatype that constructor arguments of these sorts call for."""
    generic = member.datatype.constructors[member.constructor]
    actual: dict[Sort, Sort] = {}
    pairs = list(zip(generic.fields, sorts, strict=False))
    while pairs:
        formal, given = pairs.pop()
        if formal.kind == PARAMETER and actual.get(formal) is not REAL:
            actual[formal] = given
        pairs += zip(formal.args, given.args, strict=False)
    if len(actual) < len(generic.sort.args):
        raise IllFormed(f"is ambiguous here; write (as {generic.name} ({generic.sort.name} ...))")
    return specialise(generic.sort, actual)
