"""Datatype declarations, which must be well-founded."""

from typing import NamedTuple

from kern.logic.errors import IllFormed
from kern.logic.sorts import DATATYPE, PARAMETER, Sort, parts, user_sort
from kern.logic.symbols import Constructor, Datatype
from kern.logic.walk import postorder
from kern.smtlib.scanner import Group, Node
from kern.smtlib.scope import Member, Scope, SortName
from kern.smtlib.sort_reader import parameters, read_sort
from kern.smtlib.syntax import distinct_names, error, exactly, items, numeral, symbol


class _Written(NamedTuple):
    name: Node
    parameters: list[str]
    constructors: list[Node]


def declare_datatype(scope: Scope, known: dict[str, Datatype], command: Group) -> None:
    _, name, body = exactly(command, "(declare-datatype NAME (CONSTRUCTOR...))", 3)
    _declare(scope, known, [_written(name, body)])


def declare_datatypes(scope: Scope, known: dict[str, Datatype], command: Group) -> None:
    _, first, second = exactly(command, "(declare-datatypes ((NAME ARITY)...) ((CONSTRUCTOR...)...))", 3)
    heads, bodies = items(first, "a list of (NAME ARITY)"), items(second, "a list of datatypes", 1)
    if not any(isinstance(head, Group) for head in heads):
        # The form from before 2.6, which tutorials still teach: (PARAMETER...) ((NAME CONSTRUCTOR...)...)
        old = [items(body, "(NAME CONSTRUCTOR...)", 2) for body in bodies]
        _declare(scope, known, [_Written(name, distinct_names(heads), rest) for name, *rest in old])
        return
    if len(heads) != len(bodies):
        raise error(second, f"{len(heads)} datatypes are named, but {len(bodies)} are defined")
    group = []
    for head, body in zip(heads, bodies, strict=True):
        name, arity = exactly(head, "(NAME ARITY)", 2)
        group.append(_written(name, body))
        if numeral(arity) != len(group[-1].parameters):
            raise error(arity, f"this datatype is defined with {len(group[-1].parameters)} parameters")
    _declare(scope, known, group)


def _written(name: Node, body: Node) -> _Written:
    names: list[str] = []
    if isinstance(body, Group) and body.starts_with("par"):
        _, listed, body = exactly(body, "(par (PARAMETER...) (CONSTRUCTOR...))", 3)
        names = distinct_names(items(listed, "a list of parameters", 1))
    return _Written(name, names, items(body, "a list of constructors", 1))


def _declare(scope: Scope, known: dict[str, Datatype], group: list[_Written]) -> None:
    own: dict[str, Sort] = {}
    for written in group:
        name = symbol(written.name)
        own[name] = user_sort(DATATYPE, name, parameters(len(written.parameters)))
        scope.declare(written.name, SortName(own[name].args, own[name]))
    for written, sort in zip(group, own.values(), strict=True):
        # The old form writes a recursive use without its parameters.
        local = {name: other for name, other in own.items() if other.args == sort.args}
        local |= zip(written.parameters, sort.args, strict=True)
        shapes = [_constructor_shape(node) for node in written.constructors]
        constructors = tuple(
            Constructor(
                symbol(name),
                sort,
                tuple(symbol(selector) for selector, _ in fields),
                tuple(_field_sort(scope, node, local, own) for _, node in fields),
            )
            for name, fields in shapes
        )
        datatype = known[sort.name] = Datatype(sort, constructors)
        for number, (node, fields) in enumerate(shapes):
            scope.declare(node, Member(datatype, number))
            for place, (selector, _) in enumerate(fields):
                scope.declare(selector, Member(datatype, number, place))
    try:
        _require_well_founded(known, own)
    except IllFormed as problem:
        raise error(group[0].name, str(problem)) from None


def _constructor_shape(node: Node) -> tuple[Node, list[list[Node]]]:
    name, *fields = items(node, "(CONSTRUCTOR (SELECTOR SORT)...)", 1) if isinstance(node, Group) else [node]
    return name, [exactly(field, "(SELECTOR SORT)", 2) for field in fields]


def _field_sort(scope: Scope, node: Node, local: dict[str, Sort], own: dict[str, Sort]) -> Sort:
    sort = read_sort(scope, node, local)
    for arg in (arg for part in parts(sort) if _is_among(part, own) for arg in part.args):
        if arg.kind != PARAMETER and any(part.kind == PARAMETER for part in parts(arg)):
            raise error(node, "a datatype may not refer to itself at ever larger sorts")
    return sort


def _is_among(sort: Sort, own: dict[str, Sort]) -> bool:
    return sort.kind == DATATYPE and sort.name in own


def _require_well_founded(known: dict[str, Datatype], own: dict[str, Sort]) -> None:
    def is_recursive(sort: Sort) -> bool:
        return any(_is_among(part, own) for part in parts(sort))

    def ways(sort: Sort) -> list[list[Sort]]:
        """For each constructor, the fields that lead back into the group."""
        if sort.kind != DATATYPE:
            raise IllFormed(f"a datatype may not refer to itself inside the sort {sort.name}")
        return [list(filter(is_recursive, c.fields)) for c in known[sort.name].constructors_at(sort)]

    reachable = postorder(own.values(), lambda sort: [field for way in ways(sort) for field in way])
    empty = {sort: ways(sort) for sort in reachable}
    while filled := [
        sort for sort, each in empty.items() if any(empty.keys().isdisjoint(way) for way in each)
    ]:
        for sort in filled:
            del empty[sort]
    if empty:
        name = next(sort.name for sort in empty if _is_among(sort, own))
        raise IllFormed(
            f"the datatype `{name}` has no finite value: it needs a constructor that ends the recursion"
        )
