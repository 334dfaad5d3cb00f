"""Each change once, where it is made, with the functions that it reaches under it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kern.compare.results import Compared, Comparison, Difference, Edit, Place

Behaviour = Literal["differs", "undecided", "new", "same"]
_MOST_CALLERS = 50
_KEYS = ("call", "before", "after", "message", "pytest")


@dataclass
class Group:
    edit: Edit
    place: Place | None = None  # If the edit is of a function that is there now.
    own: Comparison | None = None  # If that function was there before, too.
    callers: list[Comparison] = field(default_factory=list)  # Of a constant, those that read it.
    shown_by: Comparison | None = None  # Its own or a caller's, with the calls that differ.

    @property
    def name(self) -> str:
        return str(self.edit)

    @property
    def functions(self) -> list[Place]:
        """Those through which it can be seen."""
        return [self.place] if self.place else [each.pair.new for each in self.callers]

    @property
    def differences(self) -> tuple[Difference, ...]:
        return self.shown_by.differences if self.shown_by else ()

    @property
    def behaviour(self) -> Behaviour:
        if self.shown_by:
            return "differs"
        if self.place and not self.own:
            return "new"
        return "same" if all(map(is_same, self.deciding)) else "undecided"

    @property
    def deciding(self) -> list[Comparison]:
        """Its own comparison, or else those of the functions that name it. Any other goes through these."""
        return (
            [self.own]
            if self.own
            else [each for each in self.callers if each.pair.distance <= 1] or self.callers
        )

    def to_dict(self) -> dict[str, Any]:
        """An entry of a report's `changes`."""
        found: dict[str, Any] = {"name": self.name, "path": self.edit.path, "line": self.edit.line}
        found |= {"kind": self.edit.kind, "behaviour": self.behaviour}
        if self.own and self.own.pair.is_renamed:
            found["was"] = str(self.own.pair.old)
        if self.shown_by:
            found["differences"] = [
                {key: text for key in _KEYS if (text := getattr(each, key))} for each in self.differences
            ]
        elif self.behaviour != "new":
            told = min(self.deciding, key=is_same)
            found["reason"] = told.evidence[0].message
        callers = [{"name": each.pair.name, **_of_caller(each)} for each in self.callers[:_MOST_CALLERS]]
        more = {"more_callers": len(self.callers) - _MOST_CALLERS} if self.callers[_MOST_CALLERS:] else {}
        return found | {"callers": callers, **more}


def is_same(comparison: Comparison) -> bool:
    """A proof that had its types from the tests says nothing of other types."""
    return comparison.is_proved and not comparison.types


def _of_caller(comparison: Comparison) -> dict[str, str]:
    if comparison.differences:
        return {"behaviour": "differs", "message": comparison.differences[0].message}
    return {"behaviour": "same" if is_same(comparison) else "undecided"}


def grouped(compared: Compared) -> list[Group]:
    """By file and line. A constant that only edited functions read is a part of their changes."""
    groups = {
        str(place): Group(Edit("function", place.path, place.name, place.line), place)
        for place in compared.added
    }
    edited = [each for each in compared.comparisons if each.pair.is_edited or not each.pair.edits]
    others = [each for each in compared.comparisons if each.pair.edits and not each.pair.is_edited]
    for each in edited:
        place = each.pair.new
        edit = next(iter(each.pair.edits), Edit("function", place.path, place.name, place.line))
        groups[each.pair.name] = Group(edit, place, each, shown_by=each if each.differences else None)
    for each in sorted(others, key=lambda c: (not c.differences, len(c.pair.edits))):
        home = _home_of(each, groups)
        groups[home.name] = home
        home.shown_by = home.shown_by or (each if each.differences else None)
        for group in (groups[str(edit)] for edit in each.pair.edits if str(edit) in groups):
            if group is home or not each.differences:
                group.callers.append(each)
    return sorted(groups.values(), key=lambda each: (each.edit.path, each.edit.line))


def _home_of(caller: Comparison, groups: dict[str, Group]) -> Group:
    """The change that best explains what was found of a function whose own code is as it was."""
    reached = [groups[str(edit)] for edit in caller.pair.edits if str(edit) in groups]
    leading = (each for group in reached for each in (group.own, group.shown_by) if each)
    explained = {str(edit) for each in leading for edit in each.pair.edits} | {each.name for each in reached}
    moved = {each.own.pair.old.name for each in reached if each.own and each.own.pair.is_renamed}
    if unexplained := [e for e in caller.pair.edits if str(e) not in explained and e.name not in moved]:
        return Group(unexplained[0])
    return min(reached, key=lambda each: (not each.shown_by, each.behaviour == "same"))
