"""Z3's proof DAG as plain nodes over kern's terms."""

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


class Node:
    """One of Z3's steps. `fact` is None if it uses a symbol of Z3's own."""

    __slots__ = ("fact", "hints", "premises", "rule")

    def __init__(self, rule: str, premises: list["Node"], fact: Term | None, hints: list[Any]) -> None:
        self.rule = rule
        self.premises = premises
        self.fact = fact
        self.hints = hints  # Coefficients of a lemma, or the terms of an instance or a skolemisation.


def read_proof(reader: Reader, root: Pointer, deadline: Deadline) -> list[Node]:
    """Every step, after its premises."""
    shapes: dict[Pointer, tuple[Pointer, list[Pointer], Pointer]] = {}

    def premises(ast: Pointer) -> list[Pointer]:
        deadline.check()
        *above, fact = reader.arguments(ast) or [0]
        shapes[ast] = (reader.declaration(ast), [unbind(each) for each in above], fact)
        return shapes[ast][1]

    def unbind(ast: Pointer) -> Pointer:
        """A proof under a binder is read as one about free variables."""
        while reader.name(reader.declaration(ast)) == "proof-bind":
            ast = reader.z3.call("get_quantifier_body", reader.arguments(ast)[0])
        return ast

    order = list(postorder([root], premises))
    skolems: dict[Pointer, list[Pointer]] = {}
    for ast in order:
        declaration, _, fact = shapes[ast]
        if reader.name(declaration) == "sk":
            skolems[ast] = _introduce_skolems(reader, *reader.arguments(fact))
        elif reader.name(declaration) == "apply-def":
            _introduce_name(reader, *reader.arguments(fact))
    nodes: dict[Pointer, Node] = {}
    lemmas: dict[Pointer, tuple[str, list[Any]]] = {}
    for ast in order:
        deadline.check()
        declaration, above, fact = shapes[ast]
        node = nodes[ast] = Node(reader.name(declaration), [nodes[each] for each in above], None, [])
        if node.rule == "th-lemma":
            if declaration not in lemmas:
                lemmas[declaration] = _describe_lemma(reader.parameters(declaration))
            node.rule, node.hints = lemmas[declaration]
        try:
            if node.rule in ("quant-inst", "sk"):
                written = skolems[ast] if node.rule == "sk" else reader.parameters(declaration)
                node.hints = [close(reader.terms, reader.term(each)) for each in written]
            node.fact = close(reader.terms, reader.term(fact)) if fact else None
        except Foreign:
            pass
    return list(nodes.values())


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
