"""Guesses at how the states of two loops that go round together are related. None is taken on trust."""

from kern.checking.versions import Followed, Link, Slot

_MOST_LINKS = 40  # Of one pair of loops.


def links(followed: Followed) -> tuple[Link, ...]:
    """Too many. Those that the solver's models break are to be dropped, until the rest hold together."""
    found = []
    for loop, (old, new) in enumerate(followed.loops):
        pairs = [(a, b) for a in old for b in new if a.kind == b.kind]
        names = {each.name for each in old} & {each.name for each in new}
        likely = [(a, b) for a, b in pairs if a.name == b.name or a.name not in names or b.name not in names]
        found += [Link(loop, a.name, b.name) for a, b in sorted(likely, key=_doubt)[:_MOST_LINKS]]
    return tuple(found)


def _doubt(pair: tuple[Slot, Slot]) -> tuple[bool, bool]:
    return pair[0].name != pair[1].name, pair[0].start != pair[1].start
