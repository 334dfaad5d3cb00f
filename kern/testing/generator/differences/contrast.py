"""In which ways two observations of one call differ."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ....python.rulings import RAISED, RETURNED
from ...protocol.differences import Trial
from .observing import Observation
from .pictures import ITERATOR, MAPPING, OBJECT, SEQUENCE, Atom, Node, Part, Picture

RESULT, EXCEPTION, SIGNATURE, ARGUMENT, GLOBAL = "result", "exception", "signature", "argument", "global"
OUTPUT, SHARING, PRIVATE = "output", "sharing", "private"
KINDS = (RESULT, EXCEPTION, SIGNATURE, ARGUMENT, GLOBAL, OUTPUT, SHARING, PRIVATE)  # The plainest first.
_SHORT = 70  # A value that is no longer is shown whole, and not the part of it that differs.


class Gap(NamedTuple):
    kind: str
    subject: str  # An expression over `result`, the arguments and globals; or a stream.
    before: str
    after: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:32]


class _Step(NamedTuple):
    """On the way from a root to a value."""

    path: str
    old: Part
    new: Part
    is_private: bool = False


def gaps(
    old: Observation, new: Observation, watched: Collection[str], is_seeded: bool = True
) -> list[Gap] | None:
    """None if the versions built different arguments, for which the function is not to blame.

    Unless chance `is_seeded`, they may well differ, as in an id.
    """
    at_entry = _Walk(old.before, new.before, set())
    unlike = {root for root, _ in at_entry.differences() if is_seeded}
    if not unlike <= set(watched):
        return None
    found = []
    if (old.ending, old.reason) != (new.ending, new.reason):
        kind = SIGNATURE if new.reason == "TypeError" and old.edges and not new.edges else EXCEPTION
        found.append(Gap(kind, "result", _ending(old), _ending(new)))
    for root, gap in _Walk(old.after, new.after, at_entry.lost).differences():
        if root not in unlike:
            kind = RESULT if root == "result" else GLOBAL if root in watched else ARGUMENT
            is_private = kind == GLOBAL and root.rpartition(".")[2][0] == "_" and not gap.kind
            found.append(gap._replace(kind=PRIVATE if is_private else gap.kind or kind))
    streams = zip(("stdout", "stderr"), old.printed, new.printed)
    found += [Gap(OUTPUT, name, repr(one), repr(other)) for name, one, other in streams if one != other]
    return sorted(found, key=lambda each: KINDS.index(each.kind))


def differences(old: Observation, new: Observation, trial: Trial, is_seeded: bool) -> dict[Gap, bool]:
    """Each with whether it is whole, or leaves out the value that one version returns."""
    found: dict[Gap, bool] = {}
    has_ended = {old.ending, new.ending} <= {RETURNED, RAISED}
    for gap in (gaps(old, new, trial.watched, is_seeded) or []) if has_ended else []:
        found[gap] = True
        if coarse := _by_type(gap, old, new):
            found.setdefault(coarse, False)
    return found


def _by_type(gap: Gap, old: Observation, new: Observation) -> Gap | None:
    """A difference in how it ends, without the value that one version returns, which may be unsteady."""
    if gap.kind not in (EXCEPTION, SIGNATURE):
        return None
    texts = []
    for each in (old, new):
        result = each.after.roots.get("result", Atom("", ""))
        kind = (result if isinstance(result, Atom) else each.after.nodes[result]).kind
        texts.append(f"some {kind}" if each.ending == RETURNED else _ending(each))
    return gap._replace(before=texts[0], after=texts[1])


def _ending(seen: Observation) -> str:
    return f"raises {seen.reason}" if seen.ending == RAISED else seen.after.shown(seen.after.roots["result"])


class _Walk:
    """Through two pictures in step. How a class keeps its private state is its own affair."""

    def __init__(self, old: Picture, new: Picture, lost: set[tuple[str, str]]) -> None:
        self._old, self._new = old, new
        self._excused = lost
        self.lost: set[tuple[str, str]] = set()  # Fields that only the old objects have, by class.
        self._visited: set[tuple[int, int]] = set()
        self._partners: tuple[dict[int, tuple[int, str]], ...] = ({}, {})  # With where each was first met.

    def differences(self) -> Iterator[tuple[str, Gap]]:
        """Each with its root. Its kind is empty if the root decides that."""
        if self._old == self._new:
            return
        for root in (each for each in self._old.roots if each in self._new.roots):
            for gap in dict.fromkeys(
                self._within([_Step(root, self._old.roots[root], self._new.roots[root])])
            ):
                yield root, gap

    def _within(self, steps: list[_Step]) -> Iterator[Gap]:
        path, old, new, is_private = steps[-1]
        if isinstance(old, Atom) or isinstance(new, Atom):
            yield from [self._gap(steps)] if old != new else []
            return
        one, other = self._old.nodes[old], self._new.nodes[new]
        if (one.shape, one.kind, len(one.items)) != (other.shape, other.kind, len(other.items)):
            yield self._gap(steps)
            return
        if (old, new) in self._visited:
            return
        self._visited.add((old, new))
        for side, (own, partner) in enumerate(((old, new), (new, old)) if one.is_mutable else ()):
            first, earlier = self._partners[side].setdefault(own, (partner, path))
            if first != partner:
                yield Gap(
                    PRIVATE if is_private and "._" in earlier else SHARING,
                    f"{earlier} is {path}",
                    str(not side),
                    str(bool(side)),
                )
        for place, items in enumerate(zip(one.items, other.items)):
            if items[0] == items[1] and isinstance(items[0], Atom):
                continue
            key = one.items[place - 1] if one.shape == MAPPING and place % 2 else Atom("", str(place))
            has_path = isinstance(key, Atom) and (
                one.shape == SEQUENCE or (one.shape == MAPPING and place % 2)
            )
            inner = self._within([*steps, _Step(f"{path}[{self._old.shown(key)}]", *items, is_private)])
            if has_path:
                yield from inner
            elif any(each.kind not in (SHARING, PRIVATE) for each in list(inner)):
                yield self._gap(steps)
                return
        yield from self._in_fields(steps, one, other)

    def _in_fields(self, steps: list[_Step], one: Node, other: Node) -> Iterator[Gap]:
        path, is_private = steps[-1].path, steps[-1].is_private
        private = [{name for name in each.fields if name[:1] == "_"} for each in (one, other)]
        for name, old in one.fields.items():
            if name not in other.fields:
                self.lost.add((one.kind, name))
                is_kept = name[:1] == "_" or not other.provided.isdisjoint((name, "__getattr__"))
                if not is_kept and (one.kind, name) not in self._excused and "result" in self._old.roots:
                    yield Gap(PRIVATE if is_private else "", f"hasattr({path}, {name!r})", "True", "False")
                continue
            new = other.fields[name]
            if name[:1] != "_" or (private[0] == private[1] and self._is_kept_alike(old, new)):
                yield from self._within(
                    [*steps, _Step(f"{path}.{name}", old, new, is_private or name[:1] == "_")]
                )

    def _is_kept_alike(self, old: Part, new: Part) -> bool:
        kinds = {
            (part if isinstance(part, Atom) else picture.nodes[part]).kind
            for picture, part in ((self._old, old), (self._new, new))
        }
        return len(kinds - {"NoneType"}) < 2

    def _gap(self, steps: list[_Step]) -> Gap:
        """At the outermost short collection that holds it, within the innermost object."""
        chosen = steps[-1]
        texts = self._old.shown(chosen.old), self._new.shown(chosen.new)
        for step in steps[-2::-1]:
            whole = self._old.shown(step.old), self._new.shown(step.new)
            node = self._old.nodes[step.old]  # type: ignore[index]
            if (
                node.shape in (OBJECT, ITERATOR)
                or node.fields
                or max(map(len, whole)) > _SHORT
                or whole[0] == whole[1]
            ):
                break
            chosen, texts = step, whole
        return Gap(PRIVATE if chosen.is_private else "", chosen.path, *texts)
