"""The loops of one claim, and what a candidate invariant comes to in each place where its loop is read."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kern.il.conditions import Conditions, Round, closed
from kern.il.syntax import Body
from kern.inference import phrases
from kern.inference.liveness import live_at
from kern.inference.vocabulary import Variable, Vocabulary
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.deadline import Deadline
from kern.python.conditions import OLD, names_in
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.hints import BEFORE, Hint
from kern.python.lower import expressions, heap, hinting, operators
from kern.python.lower.context import Context, Cut
from kern.python.lower.flow import MOST_STEPS, State
from kern.python.lower.values import NONE, UNBOUND, Value
from kern.python.modules import Module, bound_names
from kern.python.termination import AT_END, AT_ENTRY, AT_HEAD, lowered_at

_HARMLESS = {"all", "any", "len", "range", "sum", "min", "max", "abs", "sorted", OLD, BEFORE}
_EFFORT_FOR_A_STEP = 40


class Instance(NamedTuple):
    """A candidate in one cut of its loop."""

    assumed: Term
    broken: tuple[Term, Term]  # On entry, and at the end of a round.
    lemmas: tuple[Term, ...]  # What checking it there brings to light, such as a step of a sum.


@dataclass(eq=False)
class Candidate:
    hint: Hint
    instances: dict[Round, Instance]
    has_quantifier: bool


class Site:
    def __init__(self, cx: Context, cuts: dict[Round, Cut], budget: Deadline) -> None:
        self.cx, self.cuts, self._budget, first = cx, cuts, budget, next(iter(cuts.values()))
        self.node, self.frame = first.node, first.frames[-1]
        self.place = hinting.place_of(cx, self.frame, self.node)
        self.function = self.frame.function or self.node
        self.point = (self.frame.module, self.node.lineno, "invariant")
        self.names = [*self.frame.names, *first.counters[AT_HEAD]]
        self.outer: list[Site] = []  # The loops of the same function that it stands in.
        self._first, self._candidates = first, dict[str, Candidate | None]()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        cut, node, markers = self._first, self.node, self.frame.module.markers_of(self.function)
        code = [getattr(node, "test", node), node, self.function, *(each.condition for each in markers)]
        vocabulary, counters = Vocabulary(self.cx.f, code), cut.counters[AT_HEAD]
        remade = set(bound_names([node.target])) if isinstance(node, ast.For) else set()
        inside = names_in(node)
        names = sorted(
            (cut.head.variables[-1].keys() & self.relevant) - remade,
            key=lambda each: (each not in inside, each),
        )
        now = {name: contents(self.cx, cut.head, cut.head.variables[-1][name]) for name in names}
        first = {
            name: contents(self.cx, cut.entry, cut.entry.variables[-1].get(name, UNBOUND)) for name in names
        }
        earlier = {name: (f"{BEFORE}({name})", first[name]) for name in names if first[name] != now[name]}
        named = {value: name for name, value in counters.items() if not name.startswith("_")}
        for value, name in named.items():
            now[name], earlier[name] = value, (self._first_value(name), cut.counters[AT_ENTRY][name])
        vocabulary.add_all(now, earlier)
        known = {each.text for each in vocabulary.numbers}
        vocabulary.numbers += [Variable(e, NONE) for e in self.limits(vocabulary) if e not in known][:3]
        return vocabulary

    @cached_property
    def relevant(self) -> set[str]:
        """A variable that stays as it is may name a value that an invariant needs."""
        markers = self.frame.module.markers_of(self.node)
        stated = names_in(*(each.condition for each in markers))
        contract = (each.condition for each in self.frame.module.markers_of(self.function))
        used = self.frame.names & {
            e.id for n in (self.function, *contract) for e in ast.walk(n) if isinstance(e, ast.Name)
        }
        return live_at(self.node, self.function) | stated | (used - set(bound_names(self.node.body)))

    def _first_value(self, counter: str) -> str:
        match self.node:
            case ast.For(iter=ast.Call(ast.Name("range"), [start, _, *_]) | ast.Call(_, [_, start])):
                return ast.unparse(start)
        return counter

    def limits(self, vocabulary: Vocabulary) -> list[str]:
        """The ints that it runs from or up to, as the code writes them."""
        node, changing = self.node, self.changing_names(vocabulary)
        parts: list[ast.expr] = []
        for each in ast.walk(node.iter if isinstance(node, ast.For) else getattr(node, "test", node)):
            match each:
                case ast.Compare(left, _, rights):
                    parts += [left, *rights]
                case ast.Call(ast.Name("range"), bounds):
                    parts += bounds[:2]
        texts = (
            ast.unparse(each) for each in parts if names_in(each) and changing.isdisjoint(names_in(each))
        )
        return [each for each in dict.fromkeys(texts) if self.term(each, self._first, AT_HEAD)]

    @staticmethod
    def changing_names(vocabulary: Vocabulary) -> set[str]:
        groups = (
            vocabulary.numbers,
            vocabulary.fractions,
            vocabulary.flags,
            vocabulary.sequences,
            vocabulary.tables,
        )
        return {n for group in groups for e in group if e.changes for n in phrases.names(e.text)} - {"len"}

    @cached_property
    def counters(self) -> list[Variable]:
        """The ints that tell how far it has come, the likeliest first."""
        node, own = self.node, self._first.counters[AT_HEAD]
        indexes = [each.slice for each in ast.walk(node) if isinstance(each, ast.Subscript)]
        tested = names_in(node.test) if isinstance(node, ast.While) else set()
        steps = {
            name
            for each in ast.walk(node)
            if isinstance(each, ast.Assign | ast.AugAssign) and _is_a_step(each)
            for name in bound_names([each])
        }
        ranks = [set(own), tested & steps, tested, steps & names_in(*indexes)]
        numbers = [each for each in self.vocabulary.total_numbers() if each.changes]
        found = {each.text: each for rank in ranks for each in numbers if each.text in rank}
        return list(found.values())[:3]

    def may_run(self, text: str) -> bool:
        """Only code that the translator has read is ever run."""
        cx, node, sums = self.cx, phrases.parsed(text), list(self.cx.sums)

        def read() -> Term:
            expressions.value(cx, node)
            cx.sums = list(sums)
            return cx.f.true

        try:
            for cut in () if is_harmless(self.vocabulary, self.frame.module, text) else self.cuts.values():
                self._read(cut, AT_HEAD, node, read)
        except Unsupported:
            return False
        return True

    def _read(
        self, cut: Cut, moment: int, node: ast.expr, read: Callable[[], Term]
    ) -> tuple[Body, Term | None]:
        found = lowered_at(self.cx, cut, moment, node, read, checks_requires=True)
        self._budget.check(_EFFORT_FOR_A_STEP * (MOST_STEPS - self.cx.steps_left))
        return found

    def term(self, text: str, cut: Cut, moment: int) -> Term | None:
        """Of an int or a bool."""
        node, cx = phrases.parsed(text), self.cx
        try:
            return lowered_at(
                cx, cut, moment, node, lambda: operators.integer(cx, expressions.value(cx, node)), False
            )[1]
        except Unsupported:
            return None

    def candidate(self, text: str) -> Candidate | None:
        """None if it cannot be read."""
        if (text := phrases.as_written(text)) not in self._candidates:
            try:
                node = hinting.as_marker("invariant", text, self.node).condition
                instances = {round: self._instance(node, round, cut) for round, cut in self.cuts.items()}
            except Unsupported:
                self._candidates[text] = None
            else:
                has_quantifier = _has_quantifier(*(each.broken[1] for each in instances.values()))
                self._candidates[text] = Candidate(
                    Hint(self.place, "invariant", text), instances, has_quantifier
                )
        return self._candidates[text]

    def _instance(self, node: ast.expr, round: Round, cut: Cut) -> Instance:
        cx, f, sums = self.cx, self.cx.f, list(self.cx.sums)

        def at(moment: int) -> tuple[Term, Term, Term]:
            """When it holds, when it does not, and its lemma."""
            body, holds = self._read(cut, moment, node, lambda: expressions.test(cx, node))
            reached, truth = (conditions := Conditions(f)).add(body), holds or f.false
            fails = f.either(f.both(reached, -truth), *(each.condition for each in conditions.violations))
            is_a_lemma = reached is not f.true and truth.atom.op == "=" and not _has_quantifier(truth)
            return f.both(reached, truth), closed(f, fails), f.both(reached, truth) if is_a_lemma else f.true

        try:
            at_head, at_end, on_entry = map(at, (AT_HEAD, AT_END, AT_ENTRY))
        finally:
            cx.sums = sums
        return Instance(
            f.implies(round.entered, at_head[0]), (on_entry[1], at_end[1]), (on_entry[2], at_end[2])
        )


def sites_of(translation: Translation, budget: Deadline) -> list[Site]:
    cx, grouped = translation.claim.cx, dict[ast.AST, dict[Round, Cut]]()
    for round in sorted(translation.conditions.rounds, key=lambda each: each.rank):
        grouped.setdefault(cx.cuts[round.number].node, {})[round] = cx.cuts[round.number]
    sites = [Site(cx, cuts, budget) for cuts in grouped.values()]
    for site in sites:
        site.outer = [each for each in sites if each is not site and site.node in ast.walk(each.node)]
    return sites


def contents(cx: Context, state: State, value: Value) -> Value:
    cx.state = state._replace(known=frozenset())
    try:
        return heap.copy(cx, value)
    except Unsupported:
        return UNBOUND


def is_harmless(vocabulary: Vocabulary, module: Module, text: str) -> bool:
    """Whether working it out can run no code of the project's."""
    others = phrases.names(text) - vocabulary.plain
    return "." not in text and others <= _HARMLESS and not any(map(module.defines, others))


def _has_quantifier(*terms: Term) -> bool:
    return any(each.op == "forall" for each in subterms(*terms))


def _is_a_step(statement: ast.Assign | ast.AugAssign) -> bool:
    match statement:
        case ast.AugAssign(_, ast.Add() | ast.Sub(), ast.Constant()):
            return True
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(same), ast.Add() | ast.Sub(), ast.Constant())):
            return name == same
    return False
