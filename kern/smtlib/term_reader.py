"""S-expressions to terms: `let`, quantifiers, `match` and annotations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kern.logic.binding import shift
from kern.logic.errors import IllFormed
from kern.logic.sorts import BOOL, DATATYPE, Sort
from kern.logic.symbols import Constructor, Datatype
from kern.logic.terms import Term, Terms
from kern.logic.walk import Recursion, run
from kern.smtlib.applications import Applications
from kern.smtlib.lambdas import Lambdas
from kern.smtlib.literals import read_literal
from kern.smtlib.scanner import Group, Node, Token
from kern.smtlib.scope import Scope
from kern.smtlib.sort_reader import read_sort
from kern.smtlib.syntax import distinct_names, error, exactly, is_word, items, symbol, unknown
from kern.smtlib.unsupported import refuse_if_known

Patterns = tuple[tuple[Term, ...], ...]
# Some argument of each is no term: a list of variables, a polynomial, or the name of a function.
_NOT_ON_TERMS = {"lambda", "root-obj", "seq.map", "seq.mapi", "seq.foldl", "seq.foldli", "seq.fold_left"}


class TermReader:
    def __init__(self, terms: Terms, scope: Scope) -> None:
        self._terms = terms
        self._scope = scope
        self.applications = Applications(terms, scope)
        self._lambdas = Lambdas(terms)
        self.datatypes: dict[str, Datatype] = {}
        # Kept only for the solver and for messages.
        self.patterns: dict[Term, Patterns] = {}
        self.conjunct_lines: dict[Term, int] = {}
        self._latest_patterns: tuple[Node | None, Patterns] = (None, ())
        # Each local name's meanings, innermost last, with the number of variables bound around it.
        self._locals: dict[str, list[tuple[Term, int]]] = {}
        self._depth = 0
        self._shifted: dict[tuple[Term, int], Term] = {}
        self._forms = {
            "let": self._let,
            "forall": self._quantifier,
            "exists": self._quantifier,
            "match": self._match,
            "!": self._annotated,
        }

    def read(self, node: Node, sort: Sort | None = None, variables: Sequence[tuple[Node, Sort]] = ()) -> Term:
        """The term at `node`, of `sort` if one is given, with `variables` loose in it."""
        with self._binder(variables):
            term = run(self._term(node))
        return term if sort is None else self._of_sort(node, term, sort)

    def without_lambdas(self, term: Term) -> Term:
        return self._lambdas.removed(term) if self.applications.has_lambdas else term

    def abandon(self) -> None:
        """Leaves a term that was read in part."""
        self._locals, self._depth, self.conjunct_lines = {}, 0, {}
        self.applications.expands_macros = True

    def sorted_variables(self, node: Node, least: int) -> list[tuple[Node, Sort]]:
        pairs = [exactly(pair, "(NAME SORT)", 2) for pair in items(node, "a list of (NAME SORT)", least)]
        return [(name, read_sort(self._scope, sort)) for name, sort in pairs]

    def _of_sort(self, node: Node, term: Term, sort: Sort) -> Term:
        term = self.applications.coercion.to(sort, term)
        if term.sort is not sort:
            raise error(node, f"expected a term of sort {sort}, but this one is {term.sort}")
        return term

    @contextmanager
    def _naming(self, nodes: Sequence[Node], values: Sequence[Term]) -> Iterator[None]:
        names = distinct_names(nodes)
        for node, name, value in zip(nodes, names, values, strict=True):
            if name in ("true", "false"):
                raise error(node, f"`{name}` is built into SMT-LIB and cannot be bound; choose another name")
            self._locals.setdefault(name, []).append((value, self._depth))
        yield
        for name in names:
            self._locals[name].pop()
            if not self._locals[name]:
                del self._locals[name]

    @contextmanager
    def _binder(self, variables: Sequence[tuple[Node, Sort]]) -> Iterator[None]:
        self._depth += len(variables)
        with self._naming([n for n, _ in variables], self._terms.variables([sort for _, sort in variables])):
            yield
        self._depth -= len(variables)

    def _atom(self, token: Token) -> Term:
        if token.type not in ("SYMBOL", "QUOTED"):
            return read_literal(self._terms, token)
        meanings = self._locals.get(symbol(token, "a term"))
        if meanings is None:
            return self.applications.apply(token, [], self._locals)
        value, depth = meanings[-1]
        if depth == self._depth or not value.loose:
            return value
        key = (value, self._depth - depth)
        if key not in self._shifted:
            self._shifted[key] = shift(self._terms, *key)
        return self._shifted[key]

    def _term(self, node: Node) -> Recursion[Term]:
        if isinstance(node, Token):
            return self._atom(node)
        head, *written = items(node, "a term", 1)
        if isinstance(head, Token):
            if head in self._forms and head.type == "SYMBOL":
                term: Term = yield self._forms[head](node)
                return term
            if head in _NOT_ON_TERMS and head not in self._locals and head not in self._scope.symbols:
                refuse_if_known("function", str(head))
                array: Term = yield self._lambda(node)
                return array
            if head == "as" and self._is_local(node):
                _, named, sort = exactly(node, "(as NAME SORT)", 3)
                return self._of_sort(named, (yield self._term(named)), read_sort(self._scope, sort))
            if head in ("_", "as"):
                return self.applications.apply(node, [])
            if head.type not in ("SYMBOL", "QUOTED"):
                raise error(head, "expected the name of a function: the operator comes first, as in (+ 1 x)")
        if self._is_local(head):
            raise error(head, f"`{_identifier(head)}` is a variable here, so it cannot follow `(`")
        args = []
        for arg in written:
            args.append(self._atom(arg) if isinstance(arg, Token) else (yield self._term(arg)))
        if head == "and":
            self.conjunct_lines.update(zip(args, (arg.line for arg in written), strict=True))
        return self.applications.apply(head, args, self._locals)

    def _is_local(self, node: Node) -> bool:
        return _identifier(node) in self._locals

    def _let(self, node: Group) -> Recursion[Term]:
        _, listed, body = exactly(node, "(let ((NAME TERM)...) TERM)", 3)
        bindings = [exactly(pair, "(NAME TERM)", 2) for pair in items(listed, "a list of (NAME TERM)", 1)]
        values = []
        for _, value in bindings:
            values.append((yield self._term(value)))
        with self._naming([name for name, _ in bindings], values):
            term: Term = yield self._term(body)
        return term

    def _quantifier(self, node: Group) -> Recursion[Term]:
        word, listed, written = exactly(node, f"({node.items[0]} ((NAME SORT)...) TERM)", 3)
        variables = self.sorted_variables(listed, 1)
        with self._binder(variables):
            body = self._of_sort(written, (yield self._term(written)), BOOL)
        term = self._terms.forall([sort for _, sort in variables], body if word == "forall" else -body)
        self._terms.variable_names[term] = [symbol(name) for name, _ in variables]
        annotated, patterns = self._latest_patterns
        if annotated is written and patterns:
            self.patterns[term] = patterns
        return term if word == "forall" else -term

    def _lambda(self, node: Group) -> Recursion[Term]:
        _, listed, written = exactly(node, "(lambda ((NAME SORT)...) TERM)", 3)
        variables = self.sorted_variables(listed, 1)
        with self._binder(variables):
            element = yield self._term(written)
        return self.applications.array_of([sort for _, sort in variables], element)

    def _annotated(self, node: Group) -> Recursion[Term]:
        _, written, *attributes = items(node, "(! TERM :ATTRIBUTE VALUE...)", 3)
        term: Term = yield self._term(written)
        patterns = []
        for keyword, value in read_attributes(attributes):
            if keyword == ":named":
                if value is None or term.loose:
                    raise error(keyword, ":named needs a name, and a term with no variable bound outside it")
                self._scope.declare(value, self.applications.macros.expand(term))
            elif keyword == ":pattern":
                pattern = []
                for trigger in items(value or keyword, "a list of terms after :pattern", 1):
                    pattern.append((yield self._term(trigger)))
                patterns.append(tuple(pattern))
        self._latest_patterns = (node, tuple(patterns))
        return term

    def _match(self, node: Group) -> Recursion[Term]:
        _, written, listed = exactly(node, "(match TERM ((PATTERN TERM)...))", 3)
        subject: Term = yield self._term(written)
        if subject.sort.kind != DATATYPE:
            raise error(written, f"match needs a datatype, but this term is {subject.sort}")
        constructors = {c.name: c for c in self.datatypes[subject.sort.name].constructors_at(subject.sort)}
        uncovered, cases = dict(constructors), []
        for case in items(listed, "a list of (PATTERN TERM)", 1):
            pattern, body = exactly(case, "(PATTERN TERM)", 2)
            constructor, names, values = self._pattern(pattern, subject, constructors)
            with self._naming(names, values):
                result = yield self._term(body)
            if constructor is None:
                uncovered.clear()
                cases.append((self._terms.true, result))
            else:
                uncovered.pop(constructor.name, None)
                cases.append((self._terms.make("tester", (subject,), (constructor,)), result))
        if uncovered:
            raise error(node, f"this match has no case for `{next(iter(uncovered))}`")
        # Testing the last case too would change nothing, since the cases cover every value.
        _, term = cases.pop()
        for test, result in reversed(cases):
            args = self.applications.coercion.for_operator("ite", [test, result, term])
            try:
                term = self._terms.apply("ite", *args)
            except IllFormed:
                raise error(listed, f"these cases have the sorts {result.sort} and {term.sort}") from None
        matched: Term = term
        return matched

    def _pattern(
        self, pattern: Node, subject: Term, constructors: dict[str, Constructor]
    ) -> tuple[Constructor | None, list[Node], list[Term]]:
        """The constructor to test for, if any, then the names that the pattern binds and their values."""
        head, *names = items(pattern, "a pattern", 1) if isinstance(pattern, Group) else [pattern]
        if is_word(pattern, "_"):
            return None, [], []
        name = symbol(head, "a pattern")
        if name not in constructors:
            if isinstance(pattern, Group):
                raise unknown(head, "constructor", name, constructors)
            return None, [head], [subject]
        constructor = constructors[name]
        if len(names) != len(constructor.fields):
            raise error(pattern, f"`{name}` has {len(constructor.fields)} fields")
        fields = [self._terms.make("selector", (subject,), (constructor, i)) for i in range(len(names))]
        named = [place for place, each in enumerate(names) if not is_word(each, "_")]
        return constructor, [names[place] for place in named], [fields[place] for place in named]


def _identifier(node: Node) -> str | None:
    """The name in `NAME` or `(as NAME SORT)`."""
    if not isinstance(node, Group):
        return symbol(node)
    return symbol(exactly(node, "(as NAME SORT)", 3)[1]) if node.starts_with("as") else None


def read_attributes(nodes: list[Node]) -> list[tuple[Node, Node | None]]:
    attributes: list[tuple[Node, Node | None]] = []
    for node in nodes:
        if node.type == "KEYWORD":
            attributes.append((node, None))
        elif attributes and attributes[-1][1] is None:
            attributes[-1] = (attributes[-1][0], node)
        else:
            raise error(node, "expected a keyword such as :named")
    return attributes
