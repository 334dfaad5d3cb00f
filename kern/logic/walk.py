"""Walks that use no recursion, since terms and proofs nest far deeper than Python's stack."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

from kern.logic.terms import Term

Node = TypeVar("Node", bound=Hashable)
Result = TypeVar("Result")

# A recursive function written as a generator: `result = yield call(...)` stands for the call.
Recursion = Generator[Any, Any, Result]


def postorder(roots: Iterable[Node], children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Each node of a DAG once, after its children. `children` is asked once a node, when it is reached."""
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(children(node)))
                break
        else:
            pending.pop()
            if path:
                yield path.pop()


def subterms(*roots: Term) -> Iterator[Term]:
    return postorder(roots, attrgetter("args"))


def run(call: Recursion[Result]) -> Result:
    """The result of a `Recursion`. An exception ends all of it: callers inside cannot catch one."""
    stack = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
    final: Result = result
    return final
