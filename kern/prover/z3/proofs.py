"""Z3's proof DAG as plain nodes over kern's terms."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from kern.logic.binding import instantiate, witnesses
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder
from kern.prover.deadline import Deadline
from kern.prover.variables import close, replace_loose
from kern.prover.z3 import api
from kern.prover.z3.api import Pointer
from kern.prover.z3.reader import Foreign, Reader

_NODES_BETWEEN_CLOCK_CHECKS = 1024
_REWRITING = ("rewrite", "monotonicity", "trans")
_Shapes = dict[Pointer, tuple[Pointer, list[Pointer], Pointer]]  # Each step's rule, premises and fact.


class Node:
    """One of Z3's steps. `fact` is None if it uses a symbol of Z3's own."""

    __slots__ = ("fact", "hints", "premises", "rule")

    def __init__(self, rule: str, premises: list["Node"], fact: Term | None, hints: Sequence[Any]) -> None:
        self.rule = rule
        self.premises = premises
        self.fact = fact
        self.hints = hints  # Coefficients of a lemma, or the terms of an instance or a skolemisation.


class Proof:
    """Its steps are counted at once. Reading what they say costs several times as much."""

    def __init__(self, reader: Reader, root: Pointer, deadline: Deadline) -> None:
        self._reader = reader
        self._shapes = shapes = _Shapes()
        declaration_of, arguments, name = reader.declaration, reader.arguments, reader.name

        def premises(ast: Pointer) -> list[Pointer]:
            if not len(shapes) % _NODES_BETWEEN_CLOCK_CHECKS:
                deadline.check()
            declaration, above = declaration_of(ast), arguments(ast)
            fact = above.pop() if above else 0
            # What is proved under a binder is read as about free variables.
            if name(declaration) == "proof-bind":
                above, fact = [reader.z3.call("get_quantifier_body", fact)], 0
            shapes[ast] = (declaration, above, fact)
            return above

        self._order = list(postorder([root], premises))

    def __len__(self) -> int:
        return len(self._order)

    def is_mostly_rewriting(self) -> bool:
        uses = Counter(declaration for declaration, _, _ in self._shapes.values())
        rewriting = sum(count for each, count in uses.items() if self._reader.name(each) in _REWRITING)
        return rewriting > 0.8 * len(self)

    def nodes(self, deadline: Deadline) -> list[Node]:
        """Every step, after its premises."""
        return _read_nodes(self._reader, self._shapes, self._order, deadline)


def _read_nodes(reader: Reader, shapes: _Shapes, order: list[Pointer], deadline: Deadline) -> list[Node]:
    arguments, name = reader.arguments, reader.name
    skolems: dict[Pointer, list[Pointer]] = {}
    for ast in order:
        declaration, _, fact = shapes[ast]
        if (rule := name(declaration)) == "sk":
            skolems[ast] = _introduce_skolems(reader, *arguments(fact))
        elif rule == "apply-def":
            _introduce_name(reader, *arguments(fact))
    nodes: dict[Pointer, Node] = {}
    lemmas: dict[Pointer, tuple[str, list[Any]]] = {}
    for ast in order:
        if not len(nodes) % _NODES_BETWEEN_CLOCK_CHECKS:
            deadline.check()
        declaration, above, fact = shapes[ast]
        if (rule := name(declaration)) == "proof-bind":
            nodes[ast] = nodes[above[0]]
            continue
        node = nodes[ast] = Node(rule, [nodes[each] for each in above], None, ())
        if rule == "th-lemma":
            if declaration not in lemmas:
                lemmas[declaration] = _describe_lemma(reader.parameters(declaration))
            node.rule, node.hints = lemmas[declaration]
        try:
            if rule in ("quant-inst", "sk"):
                written = skolems[ast] if rule == "sk" else reader.parameters(declaration)
                node.hints = [close(reader.terms, reader.term(each)) for each in written]
            node.fact = close(reader.terms, reader.term(fact)) if fact else None
        except Foreign:
            pass
    return list(dict.fromkeys(nodes.values()))


def _describe_lemma(parameters: list[Any]) -> tuple[str, list[Any]]:
    words = [each for each in parameters if isinstance(each, str)]
    numbers = [each for each in parameters if not isinstance(each, str)]
    name = words[1] if words[:1] == ["arith"] and len(words) > 1 else "-".join(["th-lemma", *words[:1]])
    return name, numbers


def _introduce_skolems(reader: Reader, before: Pointer, after: Pointer) -> list[Pointer]:
    """Makes each skolem in `after` stand for a witness of the quantifier in `before`, and lists them."""
    call = reader.z3.call
    before = _without_negations(reader, before)
    count, found = call("get_quantifier_num_bound", before), {}

    def inside(pair: tuple[Pointer, Pointer, int]) -> list[tuple[Pointer, Pointer, int]]:
        general, special, depth = pair
        kind = reader.kind(general)
        if general == special or (kind != api.VAR_AST and kind != reader.kind(special)):
            return []
        if kind == api.VAR_AST:
            position = count - 1 - (call("get_index_value", general) - depth)
            if 0 <= position < count and reader.kind(special) == api.APP_AST:
                found[position] = (special, depth)
            return []
        if kind == api.QUANTIFIER_AST:
            bodies = [call("get_quantifier_body", each) for each in (general, special)]
            return [(bodies[0], bodies[1], depth + call("get_quantifier_num_bound", general))]
        return [
            (a, b, depth) for a, b in zip(reader.arguments(general), reader.arguments(special), strict=False)
        ]

    body = _without_negations(reader, call("get_quantifier_body", before))
    for _ in postorder([(body, _without_negations(reader, after), 0)], inside):
        pass
    uses = []
    for position, (skolem, depth) in found.items():
        declaration, args = reader.declaration(skolem), reader.arguments(skolem)
        indices = [call("get_index_value", arg) - depth for arg in args]
        reader.introduced[declaration] = (before, partial(_witness, reader.terms, position, indices))
        outer = [
            reader.z3.make("bound", i, call("get_sort", arg)) for i, arg in zip(indices, args, strict=True)
        ]
        uses.append(reader.z3.make("app", declaration, len(outer), api.pointers(outer)))
    return uses


def _without_negations(reader: Reader, ast: Pointer) -> Pointer:
    while reader.kind(ast) == api.APP_AST and reader.name(reader.declaration(ast)) == "not":
        [ast] = reader.arguments(ast)
    return ast


def _abstracted(terms: Terms, meaning: Term, indices: list[int], args: list[Term]) -> Term:
    """`meaning` as a body whose parameters are its loose variables, in the order of `indices`."""
    parameters = terms.variables([arg.sort for arg in args])
    return replace_loose(terms, meaning, dict(zip(indices, parameters, strict=True)))


def _witness(terms: Terms, position: int, indices: list[int], quantifier: Term, args: list[Term]) -> Term:
    return witnesses(terms, _abstracted(terms, quantifier.atom, indices, args), tuple(args))[position]


def _introduce_name(reader: Reader, meaning: Pointer, name: Pointer) -> None:
    """A name that Z3 gave to a term is read as that term."""
    if reader.kind(name) != api.APP_AST or reader.is_known(reader.declaration(name)):
        return
    if all(reader.kind(arg) == api.VAR_AST for arg in reader.arguments(name)):
        indices = [reader.z3.call("get_index_value", arg) for arg in reader.arguments(name)]
        terms = reader.terms
        reader.introduced[reader.declaration(name)] = (
            meaning,
            lambda body, args: instantiate(terms, _abstracted(terms, body, indices, args), args),
        )
