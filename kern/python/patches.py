"""Which globals any code of an import closure may rebind or change.

A write to a dotted name is followed through the imports to what it could mean. A write to anything else,
such as a parameter, could be to whatever has escaped: been used as a value somewhere.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from sys import stdlib_module_names
from typing import NamedTuple

from kern.python.locations import Dotted, Location
from kern.python.summaries import GLOBALS, Owner, Summary, Unnamed, Write

# Special attributes that decorators and handlers set, and that change nothing about a call.
_LABELS = {
    *("__name__", "__qualname__", "__doc__", "__module__", "__wrapped__", "__annotations__", "__signature__"),
    *("__cause__", "__context__", "__suppress_context__", "__traceback__", "__notes__", "__dict__", GLOBALS),
}
_LONGEST_DETOUR = 8  # `import a.b.c as b`, in `a`, leads to ever longer names.


class Global(NamedTuple):
    module: Location
    name: str


Thing = Location | Global | str  # A string is the full name of something outside the project.
Attributes = dict[str | Unnamed, Location]  # Each with a module that writes it.


class Patches:
    def __init__(
        self,
        summaries: Mapping[Location, Summary],
        targets: Callable[[Location, int, Dotted], list[Location | str]],
        twins: Callable[[Location], list[Location]],
    ) -> None:
        """`targets` tells what the module of an import could be.

        A write to one of a file's `twins` counts for all, as any of them may hold the contract.
        """
        self._summaries, self._targets, self._twins = summaries, targets, twins
        self._written: dict[Thing | Owner, Attributes] = defaultdict(dict)
        self._escaped: set[Thing] = set()
        self._searched: set[Thing] = set()
        self._reached: set[str] = set()
        for module, summary in summaries.items():
            for write in summary.writes:
                self._note(module, write)
            has_star = "*" in summary.aliases
            for name in summary.escapes:
                if has_star or name[0] in summary.aliases or name[0] in summary.definitions:
                    self._escaped |= self.meanings(module, name)
            for name in summary.searched:
                self._searched |= self.meanings(module, name)
            for each in summary.fetched:
                self._escaped.update(targets(module, each.level, each.module))
            self._reached |= summary.attributes | summary.names if has_star else summary.attributes
        self._escaped |= self._imported_by([*self._escaped, *self._searched])
        written = {name for each in self._written.values() for name in each if isinstance(name, str)}
        self._special = sorted(name for name in written - _LABELS if name[:2] == name[-2:] == "__")

    def _imported_by(self, things: Iterable[Thing]) -> set[Thing]:
        """What those of them that are modules have bound by their imports."""
        modules = [each for each in things if isinstance(each, Location) and each in self._summaries]
        names = [(module, name) for module in modules for name in self._summaries[module].aliases]
        found = {thing for module, name in names for thing in self.meanings(module, (name,))}
        return {each for each in found if not isinstance(each, str)}

    def _note(self, module: Location, write: Write) -> None:
        if isinstance(write.owner, Owner):
            self._written[write.owner][write.attribute] = module
            return
        meanings = self.meanings(module, write.owner)
        for thing in meanings:
            self._written[thing][write.attribute] = module
            if write.attribute == GLOBALS and isinstance(thing, Global):
                self._written[thing.module][Unnamed.BY_DICTIONARY] = module
            # It may be the project's own, under a name that the index does not know it by.
            is_foreign = isinstance(thing, str) and thing.partition(".")[0] not in stdlib_module_names
            if is_foreign and isinstance(write.attribute, str):
                self._written[Owner.ANY_MODULE][write.attribute] = module
        if not meanings or any(isinstance(each, Global) for each in meanings):
            self._written[Owner.UNKNOWN][write.attribute] = module

    def meanings(self, module: Location, name: Dotted) -> set[Thing]:
        """All that a dotted name could stand for. A part of a definition counts as the definition."""
        found, seen = set[Thing](), set[tuple[Location | str, Dotted]]()
        pending: list[tuple[Location | str, Dotted]] = [(module, name)]
        while pending:
            state = owner, rest = pending.pop()
            if state in seen or len(rest) > len(name) + _LONGEST_DETOUR:
                continue
            seen.add(state)
            if isinstance(owner, str):
                found.add(".".join((owner, *rest)))
            elif not rest:
                found.add(owner)
            elif summary := self._summaries.get(owner):
                if rest[0] in summary.definitions or rest[0] in summary.variables:
                    found.add(Global(owner, rest[0]))
                if owner.child(rest[0]) in self._summaries:
                    pending.append((owner.child(rest[0]), rest[1:]))
                for key, after in ((rest[0], rest[1:]), ("*", rest)):
                    for level, source, attributes in summary.aliases.get(key, ()):
                        pending += [
                            (each, attributes + after) for each in self._targets(owner, level, source)
                        ]
        return found

    def _has_escaped(self, module: Location | str) -> bool:
        if isinstance(module, str):
            return module in self._escaped
        return any(
            not (self._escaped.isdisjoint(each.lineage()) and self._searched.isdisjoint(each.lineage()[:-1]))
            for each in self._twins(module)
        )

    def _is_open(self, module: Location) -> bool:
        """Whether any of its globals may have escaped."""
        return self._has_escaped(module) or not self._searched.isdisjoint(self._twins(module))

    def _writer(
        self, owners: Iterable[Thing | Owner], attributes: Sequence[str | Unnamed]
    ) -> Location | None:
        written = (self._written.get(owner, {}) for owner in owners)
        return next((each[name] for each in written for name in attributes if name in each), None)

    def rebinder(self, module: Location | str, name: str) -> Location | None:
        """A module that may rebind this global."""
        direct: list[Thing] = [module] if isinstance(module, str) else [*self._twins(module)]
        loose = [Owner.ANY_MODULE, *([Owner.UNKNOWN] if self._has_escaped(module) else [])]
        return self._writer([*direct, *loose], [name, *Unnamed]) or self._writer(direct, ["__class__"])

    def changer(self, module: Location, name: str, members: Sequence[str] | None) -> Location | None:
        """A module that may set an attribute of this global. `members` are those of a class, if it is one."""
        things = [Global(each, name) for each in self._twins(module)]
        if writers := [each for thing in things for each in self._written.get(thing, {}).values()]:
            return writers[0]
        has_escaped = not self._escaped.isdisjoint(things) or self._is_open(module)
        owners = [Owner.ANY_MODULE, *([Owner.UNKNOWN] if has_escaped else [])]
        if members is None:
            return self._writer(owners, ["__code__", "__defaults__", "__kwdefaults__"])
        return self._writer([*owners, Owner.ANY_CLASS], [*members, *self._special, Unnamed.BY_SETTER])

    def may_reach(self, module: Location, name: str) -> bool:
        """Whether other code could get hold of this global."""
        return name in self._reached or self._is_open(module)
