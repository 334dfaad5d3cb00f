"""A script's commands, read into one query for each `check-sat`. No command has any other effect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_SORT_SIZE
from kern.logic.obligation import Definition, Obligation
from kern.logic.sorts import BOOL, DECLARED, Sort, user_sort
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms
from kern.smtlib import datatypes
from kern.smtlib.scanner import LINE_END, Group, Node
from kern.smtlib.scope import Entry, Recursive, Scope, SortName, signature_at
from kern.smtlib.sort_reader import parameters, read_sort
from kern.smtlib.syntax import (
    ReadError,
    distinct_names,
    error,
    exactly,
    items,
    numeral,
    parse,
    symbol,
    unknown,
)
from kern.smtlib.term_reader import TermReader, read_attributes
from kern.smtlib.theories import has_only_reals
from kern.smtlib.unsupported import Unsupported, refuse_if_known

# Commands that only ask a solver to print something, and how many arguments each takes.
_QUESTIONS = dict.fromkeys(["get-assertions", "get-assignment", "get-model", "get-proof"], 0)
_QUESTIONS |= {"get-unsat-assumptions": 0, "get-unsat-core": 0, "echo": 1, "get-info": 1, "get-option": 1}
_Z3_QUESTIONS = ("labels", "eval", "simplify", "display", "apply", "get-objectives", "help")
_CLAIMS = ("check-sat", "check-sat-assuming", "check-sat-using", "query")
# What is still obeyed after something unsupported, since any other command may use a name that it declared.
_CONTROL = ("push", "pop", "reset-assertions", "set-info", "set-logic", "set-option")


@dataclass(eq=False, slots=True)
class Assertion:
    term: Term
    line: int
    previous: "Assertion | None" = field(repr=False)
    named_goal: bool = False
    conjunct_lines: dict[Term, int] = field(default_factory=dict)
    follows_a_query: bool = False  # A check-sat has asked about exactly the assertions before it.


class Query(NamedTuple):
    """One `check-sat`."""

    line: int
    status: str | None  # What (set-info :status) declared: "sat" or "unsat".
    assumed: int  # How many of the last assertions are the literals of check-sat-assuming.
    last: Assertion | None
    moment: Entry | None
    reader: TermReader
    terms: Terms
    is_horn: bool  # Then sat means safe and unsat unsafe, the reverse of any other contract.
    unsupported: str | None = None  # Then its assertions are not all there.

    def assertions(self) -> list[Assertion]:
        live, assertion = [], self.last
        while assertion is not None:
            live.append(assertion)
            assertion = assertion.previous
        return live[::-1]

    def goals(self) -> list[Assertion]:
        """The assertions that deny what is to be proved. The others are assumptions."""
        live = self.assertions()
        # A goal that was asked about and never popped would prove whatever comes after it.
        first = max((place for place, each in enumerate(live) if each.follows_a_query), default=0)
        return [each for each in live[first:] if each.named_goal] or live[-(self.assumed or 1) :]

    def obligation(self) -> Obligation:
        asserted = tuple(assertion.term for assertion in self.assertions())
        return Obligation(self.terms, signature_at(self.moment), asserted, self.reader.patterns)


class Script(NamedTuple):
    queries: list[Query]
    warnings: list[str]


def read_script(text: str, folded_into: Terms | None = None) -> Script:
    """Raises `ReadError`. To compare scripts, give one table for their terms: no definition is expanded."""
    nodes = parse(text)
    try:
        return _read_commands(nodes, text, folded_into)
    finally:
        for _ in nodes:  # A misplaced parenthesis anywhere is the likelier cause of any other error.
            pass


def _read_commands(nodes: Iterator[Node], text: str, folded_into: Terms | None) -> Script:
    script = Script([], [])
    state = _State(script.queries, folded_into)
    unchecked: list[Assertion] = []
    for node in nodes:
        head = items(node, "a command in parentheses", 1)[0]
        if head == "exit":
            exactly(node, "(exit)", 1)
            if (after := next(nodes, None)) is not None:
                script.warnings.append(f"the commands after (exit), from line {after.line}, are ignored")
            break
        if head == "reset":
            exactly(node, "(reset)", 1)
            unchecked += state.unchecked
            state = _State(script.queries, folded_into)
        else:
            state.run(cast(Group, node))
    if not script.queries:
        lines = LINE_END.split(text.rstrip())
        raise ReadError("this contract asks nothing: it has no (check-sat)", len(lines), len(lines[-1]) + 1)
    if unchecked := unchecked + list(state.unchecked):
        script.warnings.append(f"no check-sat covers the assertion on line {min(a.line for a in unchecked)}")
    return script


class _Level(NamedTuple):
    pushes: int
    last: Assertion | None
    moment: Entry | None
    unsupported: str | None = None


class _State:
    def __init__(self, queries: list[Query], folded_into: Terms | None) -> None:
        self._queries = queries
        self._terms, self._is_folded = folded_into or Terms(), folded_into is not None
        self._scope = Scope()
        self._reader = TermReader(self._terms, self._scope)
        self._last: Assertion | None = None
        self._levels: list[_Level] = []
        self._status: str | None = None
        self._global_declarations = False
        self._logic_is_set = False
        self._is_horn = False
        self._unsupported: str | None = None
        self._rule_variables: dict[str, tuple[Node, Sort]] = {}
        self._relations: set[Function] = set()
        self._has_rules = False
        self._has_scoped_rules = False  # Z3 keeps a rule past the end of its scope, and drops a variable.
        self._last_of_queries: set[Assertion | None] = set()
        self.unchecked: set[Assertion] = set()
        self._commands: dict[str, Callable[[Group], None]] = {
            "assert": self._assert,
            "check-sat": self._check_sat,
            "check-sat-assuming": self._check_sat_assuming,
            "check-sat-using": self._check_sat_using,
            "declare-const": self._declare_const,
            "declare-datatype": lambda c: datatypes.declare_datatype(self._scope, self._reader.datatypes, c),
            "declare-datatypes": lambda c: datatypes.declare_datatypes(
                self._scope, self._reader.datatypes, c
            ),
            "declare-fun": self._declare_fun,
            "declare-rel": self._declare_rel,
            "declare-sort": self._declare_sort,
            "declare-var": self._declare_var,
            "define-const": self._define_const,
            "define-fun": self._define_fun,
            "define-fun-rec": self._define_fun_rec,
            "define-funs-rec": self._define_funs_rec,
            "define-sort": self._define_sort,
            "get-value": self._get_value,
            "pop": self._pop,
            "push": self._push,
            "query": self._query_rules,
            "reset-assertions": self._reset_assertions,
            "rule": self._rule,
            "set-info": self._set_info,
            "set-logic": self._set_logic,
            "set-option": self._set_option,
        }

    def run(self, command: Group) -> None:
        name = symbol(command.items[0], "the name of a command")
        if name in _QUESTIONS:
            exactly(command, f"({name}{' ...' * _QUESTIONS[name]})", 1 + _QUESTIONS[name])
        elif name not in _Z3_QUESTIONS:
            try:
                self._obey(name, command)
            except IllFormed as problem:
                raise error(command, str(problem)) from None
            except Unsupported as construct:
                self._reader.abandon()
                if name != "get-value" and not self._unsupported:
                    self._unsupported = f"the command on line {command.line} uses {construct}"
                if name in _CLAIMS:
                    self._query(command, [])

    def _obey(self, name: str, command: Group) -> None:
        if name not in self._commands:
            refuse_if_known("command", name)
            raise unknown(command.items[0], "command", name, [*self._commands, *_QUESTIONS, "exit", "reset"])
        self._has_scoped_rules |= name in ("rule", "declare-var") and bool(self._levels)
        if self._unsupported and name in _CLAIMS:
            self._query(command, [])
        elif not self._unsupported or name in _CONTROL:
            self._commands[name](command)

    def _set_logic(self, command: Group) -> None:
        logic = symbol(exactly(command, "(set-logic NAME)", 2)[1])
        self._is_horn |= logic.upper() == "HORN"
        if not self._logic_is_set:
            self._scope.has_only_reals = has_only_reals(logic)
        # A second set-logic must not free the names that the first reserved.
        self._scope.logic = "ALL" if self._logic_is_set and logic != self._scope.logic else logic
        self._logic_is_set = True

    def _set_info(self, command: Group) -> None:
        keyword, value = read_attributes(items(command, "(set-info :KEYWORD VALUE)", 2, 3)[1:])[0]
        if keyword == ":status":
            status = _one_of(value or keyword, "sat", "unsat", "unknown")
            self._status = None if status == "unknown" else status

    def _set_option(self, command: Group) -> None:
        keyword, value = read_attributes(items(command, "(set-option :KEYWORD VALUE)", 2, 3)[1:])[0]
        if keyword in (":global-declarations", ":global-decls"):
            self._global_declarations = _one_of(value or keyword, "true", "false") == "true"

    def _declare_sort(self, command: Group) -> None:
        _, name, *written = items(command, "(declare-sort NAME ARITY)", 2, 3)
        formal = parameters(min(numeral(written[0]), MAX_SORT_SIZE) if written else 0)
        self._scope.declare(name, SortName(formal, user_sort(DECLARED, symbol(name), formal)))

    def _define_sort(self, command: Group) -> None:
        _, name, listed, body = exactly(command, "(define-sort NAME (PARAMETER...) SORT)", 4)
        names = distinct_names(items(listed, "a list of parameters"))
        formal = parameters(len(names))
        sort = read_sort(self._scope, body, dict(zip(names, formal, strict=True)))
        self._scope.declare(name, SortName(formal, sort, is_alias=True))

    def _declare_const(self, command: Group) -> None:
        _, name, sort = exactly(command, "(declare-const NAME SORT)", 3)
        self._scope.declare(name, Function(symbol(name), (), read_sort(self._scope, sort)))

    def _declare_fun(self, command: Group) -> None:
        _, name, listed, sort = exactly(command, "(declare-fun NAME (SORT...) SORT)", 4)
        domain = tuple(read_sort(self._scope, each) for each in items(listed, "a list of sorts"))
        self._scope.declare(name, Function(symbol(name), domain, read_sort(self._scope, sort)))

    def _define_const(self, command: Group) -> None:
        _, name, sort, body = exactly(command, "(define-const NAME SORT TERM)", 4)
        self._define(name, body, Function(symbol(name), (), read_sort(self._scope, sort)), [])

    def _heading(self, name: Node, listed: Node, sort: Node) -> tuple[Function, list[tuple[Node, Sort]]]:
        variables = self._reader.sorted_variables(listed, 0)
        domain = tuple(each for _, each in variables)
        return Function(symbol(name), domain, read_sort(self._scope, sort)), variables

    def _define_fun(self, command: Group) -> None:
        _, name, listed, sort, written = exactly(command, "(define-fun NAME ((NAME SORT)...) SORT TERM)", 5)
        self._define(name, written, *self._heading(name, listed, sort))

    def _define(
        self, name: Node, written: Node, function: Function, variables: list[tuple[Node, Sort]]
    ) -> None:
        applications = self._reader.applications
        applications.expands_macros = not variables
        body = self._reader.read(written, function.range, variables)
        applications.expands_macros = True
        if self._is_folded:
            self._scope.declare(name, Recursive(function, {function: Definition(body, ())}))
        else:
            self._scope.declare(name, applications.macros.define(function, body) if variables else body)

    def _define_fun_rec(self, command: Group) -> None:
        _, *heading, body = exactly(command, "(define-fun-rec NAME ((NAME SORT)...) SORT TERM)", 5)
        self._define_recursive([heading], [body])

    def _define_funs_rec(self, command: Group) -> None:
        shape = "(NAME ((NAME SORT)...) SORT)"
        _, listed, bodies = exactly(command, f"(define-funs-rec ({shape}...) (TERM...))", 3)
        headings = [exactly(each, shape, 3) for each in items(listed, f"a list of {shape}", 1)]
        self._define_recursive(
            headings, exactly(bodies, "a list of one body for each function", len(headings))
        )

    def _define_recursive(self, headings: list[list[Node]], bodies: list[Node]) -> None:
        read = [self._heading(*heading) for heading in headings]
        group = tuple(function for function, _ in read)
        definitions: dict[Function, Definition] = {}
        for (name, _, _), function in zip(headings, group, strict=True):
            self._scope.declare(name, Recursive(function, definitions))
        for (function, variables), body in zip(read, bodies, strict=True):
            term = self._without_lambdas(self._reader.read(body, function.range, variables))
            definitions[function] = Definition(term, group)

    def _without_lambdas(self, term: Term) -> Term:
        """While definitions are folded, it is not known what they do with one."""
        return term if self._is_folded else self._reader.without_lambdas(term)

    def _assertion(self, node: Node, line: int, previous: Assertion | None) -> Assertion:
        goal_was_named = "goal" in self._scope.symbols
        lines = self._reader.conjunct_lines = {}
        term = self._without_lambdas(self._reader.read(node, BOOL))
        self._reader.conjunct_lines = {}
        names_goal = not goal_was_named and "goal" in self._scope.symbols
        return Assertion(term, line, previous, names_goal, lines, previous in self._last_of_queries)

    def _assert(self, command: Group) -> None:
        self._last = self._assertion(exactly(command, "(assert TERM)", 2)[1], command.line, self._last)
        self.unchecked.add(self._last)

    def _get_value(self, command: Group) -> None:
        for node in items(exactly(command, "(get-value (TERM...))", 2)[1], "a list of terms", 1):
            self._reader.read(node)

    def _check_sat(self, command: Group) -> None:
        self._query(command, self._literals(command.items[1:]))

    def _check_sat_using(self, command: Group) -> None:
        items(command, "(check-sat-using TACTIC)", 2)
        self._query(command, self._literals([]))
        if "horn" in _names_in(command):
            self._queries[-1] = self._queries[-1]._replace(is_horn=True)

    def _check_sat_assuming(self, command: Group) -> None:
        listed = exactly(command, "(check-sat-assuming (LITERAL...))", 2)[1]
        self._query(command, self._literals(items(listed, "a list of literals")))

    def _literals(self, nodes: list[Node]) -> list[Assertion]:
        if self._has_rules:
            raise Unsupported("`check-sat` after `rule`, in place of `query`")
        assumed: list[Assertion] = []
        for node in nodes:
            assumed.append(self._assertion(node, node.line, assumed[-1] if assumed else self._last))
        return assumed

    def _declare_rel(self, command: Group) -> None:
        _, name, listed, *_ = items(command, "(declare-rel NAME (SORT...))", 3)
        domain = tuple(read_sort(self._scope, each) for each in items(listed, "a list of sorts"))
        self._scope.declare(name, relation := Function(symbol(name), domain, BOOL))
        self._relations.add(relation)

    def _over_relations(self, term: Term) -> Term:
        """An invariant would choose what any other predicate means."""
        for each in subterms(term):
            entry = self._scope.symbols.get(each.params[0].name) if each.op == "function" else None
            if entry and isinstance(entry.meaning, Function) and entry.meaning not in self._relations:
                raise Unsupported(f"`{entry.name}`, a symbol that is neither a relation nor a variable")
        return term

    def _declare_var(self, command: Group) -> None:
        _, name, sort = exactly(command, "(declare-var NAME SORT)", 3)
        self._rule_variables[symbol(name)] = name, read_sort(self._scope, sort)

    def _for_all_variables(self, node: Node, is_denied: bool) -> Term:
        """Binds those of `declare-var` that occur."""
        names = _names_in(node)
        used = {name: variable for name, variable in self._rule_variables.items() if name in names}
        body = self._without_lambdas(self._reader.read(node, BOOL, list(used.values())))
        term = self._terms.forall([sort for _, sort in used.values()], -body if is_denied else body)
        self._terms.variable_names.setdefault(term, list(used))
        return term

    def _rule(self, command: Group) -> None:
        written = items(command, "(rule TERM)", 2, 4)[1]
        term = self._over_relations(self._for_all_variables(written, is_denied=False))
        self._last, self._has_rules = Assertion(term, command.line, self._last), True
        self.unchecked.add(self._last)

    def _query_rules(self, command: Group) -> None:
        """Asks whether the rules derive a fact of this relation, or one that meets this formula."""
        asked, terms = items(command, "(query RELATION)", 2)[1], self._terms
        if self._has_scoped_rules:
            raise Unsupported("a `rule` or `declare-var` inside `push`, or before `reset-assertions`")
        entry = None if isinstance(asked, Group) else self._scope.symbols.get(symbol(asked))
        if entry and isinstance(relation := entry.meaning, Function):
            never = terms.forall(relation.domain, -terms.call(relation, *terms.variables(relation.domain)))
        else:
            never = self._for_all_variables(asked, is_denied=True)
        self._query(command, [Assertion(self._over_relations(never), command.line, self._last)])
        self._queries[-1] = self._queries[-1]._replace(status=None, is_horn=True)

    def _query(self, command: Group, assumed: list[Assertion]) -> None:
        last = self._last
        while last is not None and last in self.unchecked:
            self.unchecked.remove(last)
            last = last.previous
        last, moment = assumed[-1] if assumed else self._last, self._scope.latest
        query = Query(
            command.line,
            self._status,
            len(assumed),
            last,
            moment,
            self._reader,
            self._terms,
            self._is_horn,
            self._unsupported,
        )
        self._queries.append(query)
        self._last_of_queries.add(last)
        self._status = None

    def _push(self, command: Group) -> None:
        if count := _level_count(command):
            self._levels.append(_Level(count, self._last, self._scope.latest, self._unsupported))

    def _pop(self, command: Group) -> None:
        count = _level_count(command)
        while count:
            if not self._levels:
                raise error(command, "this pops more levels than were pushed")
            level = self._levels.pop()
            if level.pushes > count:
                self._levels.append(level._replace(pushes=level.pushes - count))
            count = max(0, count - level.pushes)
            self._return_to(level, command)

    def _reset_assertions(self, command: Group) -> None:
        exactly(command, "(reset-assertions)", 1)
        self._levels.clear()
        self._has_scoped_rules |= self._has_rules or bool(self._rule_variables)
        self._return_to(_Level(0, None, None), command)

    def _return_to(self, level: _Level, command: Group) -> None:
        self._last = level.last
        if not self._global_declarations:
            self._scope.restore(level.moment, command.line)
            self._unsupported = level.unsupported


def _names_in(node: Node) -> set[str]:
    names, pending = set(), [node]
    for each in pending:
        if isinstance(each, Group):
            pending += each.items
        else:
            names.add(each.strip("|"))
    return names


def _level_count(command: Group) -> int:
    _, *written = items(command, f"({command.items[0]} COUNT)", 1, 2)
    return numeral(written[0]) if written else 1


def _one_of(node: Node, *words: str) -> str:
    if node.type != "SYMBOL" or node not in words:
        raise error(node, f"expected {' or '.join(words)}")
    return str(node)
