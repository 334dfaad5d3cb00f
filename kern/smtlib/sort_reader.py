"""S-expressions to sorts."""

from collections.abc import Mapping
from functools import reduce

from kern.logic import sorts
from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_SORT_SIZE
from kern.logic.sorts import Sort
from kern.smtlib.scanner import Group, Node
from kern.smtlib.scope import Scope, SortName
from kern.smtlib.syntax import error, exactly, items, numeral, symbol, unknown
from kern.smtlib.theories import NAMED_SORTS
from kern.smtlib.unsupported import Unsupported, refuse_if_known


def parameters(count: int) -> tuple[Sort, ...]:
    return tuple(sorts.user_sort(sorts.PARAMETER, str(place)) for place in range(count))


_WITH_PARAMETERS = {
    "Array": SortName(parameters(2), sorts.array(*parameters(2))),
    "Seq": SortName(parameters(1), sorts.sequence(*parameters(1))),
    "RegEx": SortName(parameters(1), sorts.REGEX),
}


def read_sort(scope: Scope, node: Node, local: Mapping[str, Sort] | None = None, depth: int = 0) -> Sort:
    """`local` holds the sort parameters in scope."""
    try:
        if depth > MAX_SORT_SIZE:
            raise IllFormed(f"this sort is nested more than {MAX_SORT_SIZE} deep, which is kern's limit")
        if isinstance(node, Group) and node.starts_with("_"):
            sort = _indexed(node)
            scope.use_standard_sort(sort.name)
            return sort
        head, *args = items(node, "a sort", 2) if isinstance(node, Group) else [node]
        name = symbol(head, "a sort")
        if local and name in local and not args:
            return local[name]
        known = _look_up(scope, head, name)
        if known is _WITH_PARAMETERS["Array"] and len(args) > 2:  # Z3's, with several indices.
            *indices, sort = (read_sort(scope, arg, local, depth + 1) for arg in args)
            return reduce(lambda element, index: sorts.array(index, element), reversed(indices), sort)
        if len(args) != len(known.parameters):
            raise IllFormed(f"the sort `{name}` takes {len(known.parameters)} arguments, but got {len(args)}")
        actual = [read_sort(scope, arg, local, depth + 1) for arg in args]
        if known is _WITH_PARAMETERS["RegEx"] and actual != [sorts.STRING]:
            raise Unsupported(f"regular expressions over {actual[0]}")
        return sorts.specialise(known.body, dict(zip(known.parameters, actual, strict=True)))
    except IllFormed as problem:
        raise error(node, str(problem)) from None


def _look_up(scope: Scope, node: Node, name: str) -> SortName:
    entry = scope.sorts.get(name)
    if entry is not None and isinstance(entry.meaning, SortName):
        return entry.meaning
    if name == "BitVec":
        raise error(node, "write a bit-vector sort as (_ BitVec 32)")
    if name not in _WITH_PARAMETERS and name not in NAMED_SORTS:
        raise scope.missing(node, "sort", name, [*scope.sorts, *NAMED_SORTS, *_WITH_PARAMETERS])
    scope.use_standard_sort(name)
    return _WITH_PARAMETERS.get(name) or SortName((), NAMED_SORTS[name])


def _indexed(node: Group) -> Sort:
    head = items(node, "a sort such as (_ BitVec 32)", 2)[1]
    match symbol(head):
        case "BitVec":
            return sorts.bit_vector(numeral(exactly(node, "(_ BitVec WIDTH)", 3)[2]))
        case "FloatingPoint":
            indices = exactly(node, "(_ FloatingPoint EXPONENT SIGNIFICAND)", 4)[2:]
            return sorts.floating_point(*map(numeral, indices))
        case name:
            refuse_if_known("sort", name)
            raise unknown(head, "indexed sort", name, ["BitVec", "FloatingPoint"])
