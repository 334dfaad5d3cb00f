"""Z3's proof DAG as plain nodes over kern's terms."""

from collections import Counter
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
from kern.prover.z3.steps import NODES_BETWEEN_CLOCK_CHECKS, Node, Steps

_REWRITING = ("rewrite", "monotonicity", "trans")
_HINTED = frozenset(["sk", "apply-def", "quant-inst", "th-lemma"])


class Proof:
    """Counts the steps when made. Reading their facts costs several times as much, so `nodes` does that."""

    def __init__(self, reader: Reader, root: Pointer, deadline: Deadline) -> None:
        self._reader = reader
        steps = Steps(reader, root, deadline)
        self._nodes, self._without_node = steps.nodes, steps.without_node

    def __len__(self) -> int:
        return len(self._nodes) + self._without_node

    def rules(self) -> Counter[str]:
        """Once the nodes are read, lemmas are counted by their kind."""
        return Counter(node.rule for node in self._nodes) + Counter({"unit-resolution": self._without_node})

    def is_mostly_rewriting(self) -> bool:
        return sum(node.rule in _REWRITING for node in self._nodes) > 0.8 * len(self)

    def nodes(self, deadline: Deadline) -> list[Node]:
        """Every step, after its premises."""
        self._read_hints()
        reader = self._reader
        for place, node in enumerate(self._nodes):
            if not place % NODES_BETWEEN_CLOCK_CHECKS:
                deadline.check()
            try:
                if node.rule == "sk" or node.rule == "quant-inst":
                    node.hints = [close(reader.terms, reader.term(each)) for each in node.hints]
                fact = reader.known.get(node.written) or reader.term(node.written)
                node.fact = close(reader.terms, fact) if fact.loose else fact
            except Foreign:
                pass
        return self._nodes

    def _read_hints(self) -> None:
        """Any fact may use the symbols that these steps introduce."""
        reader, lemmas = self._reader, dict[Pointer, tuple[str, list[Any]]]()
        for node in [node for node in self._nodes if node.rule in _HINTED]:
            if node.rule == "sk":
                node.hints = _introduce_skolems(reader, *reader.arguments(node.written))
            elif node.rule == "apply-def":
                _introduce_name(reader, *reader.arguments(node.written))
            elif node.rule == "quant-inst":
                node.hints = reader.parameters(node.declaration)
            else:
                if node.declaration not in lemmas:
                    lemmas[node.declaration] = _describe_lemma(reader.parameters(node.declaration))
                node.rule, node.hints = lemmas[node.declaration]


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
    if reader.kind(name) != api.APP_AST or reader.is_declared(reader.declaration(name)):
        return
    if all(reader.kind(arg) == api.VAR_AST for arg in reader.arguments(name)):
        indices = [reader.z3.call("get_index_value", arg) for arg in reader.arguments(name)]
        terms = reader.terms
        reader.introduced[reader.declaration(name)] = (
            meaning,
            lambda body, args: instantiate(terms, _abstracted(terms, body, indices, args), args),
        )
