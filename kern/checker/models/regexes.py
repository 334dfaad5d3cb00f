"""Regular languages, decided by derivatives: what is left of a language's words after one character."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from weakref import WeakValueDictionary

from kern.checker.models.operations import OPERATIONS, Undetermined, operation
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term
from kern.logic.walk import Recursion, postorder, run

# For one match or one comparison. It bounds memory as well as time.
MAX_STEPS = 1_000_000


class Node:
    """An expression. Each exists once, so `is` compares them."""

    __slots__ = ("__weakref__", "args", "high", "kind", "low", "nullable")

    def __init__(self, kind: str, nullable: bool, args: Collection[Node], low: int, high: int) -> None:
        self.kind = kind
        self.nullable = nullable  # Whether it holds the empty word.
        self.args = args
        self.low = low  # With `high`: the code points of a range, or the counts of a loop.
        self.high = high


_nodes: WeakValueDictionary[tuple[object, ...], Node] = WeakValueDictionary()


def _node(kind: str, nullable: bool, args: Collection[Node] = (), low: int = 0, high: int = 0) -> Node:
    key = (kind, args, low, high)
    node = _nodes.get(key)
    if node is None:
        node = _nodes[key] = Node(kind, nullable, args, low, high)
    return node


_NONE = _node("none", False)
_ALL = _node("complement", True, (_NONE,))
_EMPTY_WORD = _node("empty word", True)


def _range(low: int, high: int) -> Node:
    return _node("range", False, (), low, high) if low <= high else _NONE


def _concat(head: Node, tail: Node) -> Node:
    if head is _NONE or tail is _EMPTY_WORD:
        return head
    if tail is _NONE or head is _EMPTY_WORD:
        return tail
    return _node("concat", head.nullable and tail.nullable, (head, tail))


def _sequence(backwards: Iterable[Node]) -> Node:
    return reduce(lambda tail, head: _concat(head, tail), backwards, _EMPTY_WORD)


def _parts(kind: str, node: Node) -> Collection[Node]:
    return node.args if node.kind == kind else (node,)


def _combine(kind: str, nodes: Iterable[Node]) -> Node:
    """A "union" or an "intersection". As flat sets, they leave an expression finitely many derivatives."""
    neutral, absorbing, holds = (_NONE, _ALL, any) if kind == "union" else (_ALL, _NONE, all)
    parts = frozenset(part for node in nodes for part in _parts(kind, node) if part is not neutral)
    if absorbing in parts:
        return absorbing
    if len(parts) < 2:
        return next(iter(parts), neutral)
    return _node(kind, holds(part.nullable for part in parts), parts)


def _complement(node: Node) -> Node:
    return (
        next(iter(node.args))
        if node.kind == "complement"
        else _node("complement", not node.nullable, (node,))
    )


def _star(node: Node) -> Node:
    if node is _range(0, MAX_CODE_POINT):
        return _ALL
    return node if node.kind == "star" else _node("star", True, (node,))


def _loop(node: Node, low: int, high: int) -> Node:
    if low > high:
        return _NONE
    return _node("loop", node.nullable or low == 0, (node,), low, high) if high else _EMPTY_WORD


def _beginnings(node: Node) -> Collection[Node]:
    """The parts in which a word can begin: not the tail of a concatenation whose head is never empty."""
    if node.kind == "concat" and not (head := next(iter(node.args))).nullable:
        return (head,)
    return node.args


class Derivatives:
    """The derivatives that one question needs."""

    def __init__(self) -> None:
        self._known: dict[tuple[Node, int], Node] = {}
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Undetermined(f"a regular expression needs more than {MAX_STEPS:,} steps")

    def after(self, node: Node, code: int) -> Node:
        return self._known.get((node, code)) or run(self._derive(node, code))

    def moves(self, node: Node) -> list[tuple[int, Node]]:
        """Code points from 0 up, each with the derivative by it and by all that come before the next."""
        parts = list(postorder([node], _beginnings))
        ends = {code for part in parts if part.kind == "range" for code in (part.low, part.high + 1)}
        self.spend(len(parts) + len(ends))
        return [(code, self.after(node, code)) for code in sorted({0, *ends} - {MAX_CODE_POINT + 1})]

    def _derive(self, node: Node, code: int) -> Recursion[Node]:
        args = list(node.args)
        derived: list[Node] = []
        for arg in _beginnings(node):
            derived.append(self._known.get((arg, code)) or (yield self._derive(arg, code)))
        self.spend(1 + sum(len(_parts("union", each)) for each in derived))
        if node.kind in ("union", "intersection"):
            result = _combine(node.kind, derived)
        elif node.kind == "complement":
            result = _complement(derived[0])
        elif node.kind == "concat":
            result = _combine("union", [_followed(derived[0], args[1]), *derived[1:]])
        elif node.kind == "star":
            result = _followed(derived[0], node)
        elif node.kind == "loop":
            result = _followed(derived[0], _loop(args[0], max(node.low - 1, 0), node.high - 1))
        else:
            result = _EMPTY_WORD if node.kind == "range" and node.low <= code <= node.high else _NONE
        self._known[node, code] = result
        return result


def _followed(head: Node, tail: Node) -> Node:
    """A concatenation spread over the head's alternatives, so that repeated ones merge."""
    return _combine("union", (_concat(part, tail) for part in _parts("union", head)))


def _same_language(left: Node, right: Node) -> bool:
    ranges = [node for node in postorder((left, right), lambda node: node.args) if node.kind == "range"]
    # No range tells a character from the nearest of these at or below it.
    codes = {0, *(code for node in ranges for code in (node.low, node.high + 1))} - {MAX_CODE_POINT + 1}
    derivatives = Derivatives()
    pairs, seen = [(left, right)], {(left, right)}
    for first, second in pairs:
        if first.nullable != second.nullable:
            return False
        derivatives.spend(len(codes))
        for code in codes:
            pair = (derivatives.after(first, code), derivatives.after(second, code))
            if pair[0] is not pair[1] and pair not in seen:
                seen.add(pair)
                pairs.append(pair)
    return True


class Regex:
    """A regular language. `==` compares languages, and raises `Undetermined` if that is too hard."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node = node

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Regex):
            return NotImplemented
        return self.node is other.node or _same_language(self.node, other.node)

    def __hash__(self) -> int:
        return hash(self.node.nullable)

    def __contains__(self, word: str) -> bool:
        return reduce(Derivatives().after, map(ord, word), self.node).nullable

    def __invert__(self) -> Regex:
        return Regex(_complement(self.node))

    def is_empty(self) -> bool:
        derivatives, pending, seen = Derivatives(), [self.node], {self.node}
        while pending:
            if (node := pending.pop()).nullable:
                return False
            for _, after in derivatives.moves(node):
                if after not in seen:
                    seen.add(after)
                    pending.append(after)
        return True

    def matches(self, word: str) -> Iterator[tuple[int, int]]:
        """The start and end of each leftmost, then shortest, non-empty match after the one before."""
        derivatives = Derivatives()
        # A scan that meets an earlier one fails as that did: those that matched ended further left.
        scanned: set[tuple[Node, int]] = set()
        start = 0
        while start < len(word):
            node, resume = self.node, start + 1
            for position in range(start, len(word)):
                node = derivatives.after(node, ord(word[position]))
                if node.nullable:
                    resume = position + 1
                    yield start, resume
                    break
                if node is _NONE or (node, position) in scanned:
                    break
                derivatives.spend(1)
                scanned.add((node, position))
            start = resume


NOTHING = Regex(_NONE)


def intersection(regexes: Iterable[Regex]) -> Regex:
    return Regex(_combine("intersection", (regex.node for regex in regexes)))


@operation("re.range")
def _between(_: Term, low: str, high: str) -> Regex:
    return Regex(_range(ord(low), ord(high))) if len(low) == len(high) == 1 else NOTHING


@operation("str.to_re")
def _only(_: Term, word: str) -> Regex:
    if len(word) > MAX_STEPS:
        raise Undetermined(f"a regular expression has more than {MAX_STEPS:,} characters")
    return Regex(_sequence(_range(code, code) for code in map(ord, reversed(word))))


OPERATIONS.update(
    {
        "str.in_re": lambda _, word, regex: word in regex,
        "re.none": lambda _: NOTHING,
        "re.all": lambda _: Regex(_ALL),
        "re.allchar": lambda _: Regex(_range(0, MAX_CODE_POINT)),
        "re.++": lambda _, *regexes: Regex(_sequence(regex.node for regex in reversed(regexes))),
        "re.union": lambda _, *regexes: Regex(_combine("union", (regex.node for regex in regexes))),
        "re.inter": lambda _, *regexes: intersection(regexes),
        "re.*": lambda _, regex: Regex(_star(regex.node)),
        "re.+": lambda _, regex: Regex(_concat(regex.node, _star(regex.node))),
        "re.opt": lambda _, regex: Regex(_combine("union", (regex.node, _EMPTY_WORD))),
        "re.comp": lambda _, regex: ~regex,
        "re.loop": lambda term, regex: Regex(_loop(regex.node, *term.params)),
    }
)
