"""Which present case of a parametrized test is which of the base's. Their values say, since ids shift."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from kern.testing.protocol.cases import Argument
from kern.testing.runner.cases import Cases

_Values = Mapping[str, str]


def function_of(test: str) -> str:
    file, separator, rest = test.partition("::")
    return file + separator + rest.partition("[")[0]


def by_function(tests: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in tests:
        found[function_of(name)].append(name)
    return found


def may_be_numbered(test: str) -> bool:
    """Whether its id may hold a parameter's name and a position, as in `[x0]`."""
    return re.search(r"[^\W\d]\d+[]-]", test.removeprefix(function_of(test))) is not None


def as_they_ran(collected: Cases, ran: Collection[str]) -> Cases:
    """An id may differ in each run. Such cases are taken to have come in the same order."""
    spare = {f: names[::-1] for f, names in by_function(n for n in ran if n not in collected).items()}

    def named(name: str) -> str:
        others = spare.get(function_of(name))
        return others.pop() if others and name not in ran else name

    return {named(name): arguments for name, arguments in collected.items()}


def successors(old: Cases, new: Cases, again: Callable[[], Cases], by_outline: bool) -> dict[str, str]:
    """For each old case that is still there, its present name. No two share one, and the first is preferred.

    `again` collects the old ones anew: a value that differs then, such as the time, may be any.
    `by_outline` lets objects of the code under test have changed their form.
    """
    old = _with_present_parameters(old, new)
    found = {name: name for name in old if old[name] == new.get(name)}

    def match(names: Iterable[str], is_outline: bool, steady: Collection[str] | None = None) -> None:
        def form(arguments: Mapping[str, Argument], known: Collection[str] | None) -> _Values:
            kept = ((name, each) for name, each in arguments.items() if known is None or each.whole in known)
            return {name: each.outline if is_outline else each.whole for name, each in kept}

        taken = set(found.values())
        wanted = {name: form(old[name], steady) for name in names if name not in found}
        found.update(_paired(wanted, {name: form(new[name], None) for name in new if name not in taken}))

    match(old, False)
    # A loose likeness counts only where the id says nothing: it is a position, or differs in each run.
    match(filter(may_be_numbered, old), by_outline)
    if len(found) < min(len(old), len(new)) and (repeated := again()):
        steady = {value.whole for each in repeated.values() for value in each.values()}
        match((name for name in old if may_be_numbered(name) or name not in repeated), by_outline, steady)
    # An id that is no position names its case, whatever becomes of the values.
    free = new.keys() - found.values()
    named = (n for n in old if n not in found and n in free and not _is_numbered(n, old[n], new[n]))
    return found | {name: name for name in named}


def _is_numbered(test: str, old: Mapping[str, Argument], new: Mapping[str, Argument]) -> bool:
    differing = (name for name in old if old[name] != new.get(name))
    return any(re.search(rf"[\[-]{re.escape(name)}\d+[]-]", test) for name in differing)


def _with_present_parameters(old: Cases, new: Cases) -> Cases:
    """A parameter that is gone is taken for the new one that has most of its values."""
    before, after = (_columns(each) for each in (old, new))
    added, renamed = [name for name in after if name not in before], {}
    for name in (each for each in before if each not in after):
        shared = {each: len(before[name] & after[each]) for each in added}
        if shared:
            renamed[name] = max(shared, key=shared.__getitem__)
            added.remove(renamed[name])
    return {test: {renamed.get(k, k): v for k, v in arguments.items()} for test, arguments in old.items()}


def _columns(cases: Cases) -> dict[str, set[str]]:
    found = defaultdict(set)
    for name, value in (item for each in cases.values() for item in each.items()):
        found[name].add(value.whole)
    return found


def _paired(wanted: Mapping[str, _Values], offered: Mapping[str, _Values]) -> dict[str, str]:
    """An offer fits if it has each wanted value. Those that want most choose first."""
    found, free = {}, dict(offered)
    for keys in sorted({tuple(each) for each in wanted.values()}, key=lambda each: (-len(each), each)):
        fitting = defaultdict(list)
        for name, values in reversed(free.items()):
            fitting[tuple(map(values.get, keys))].append(name)
        for name, values in wanted.items():
            if tuple(values) == keys and (names := fitting[tuple(values.values())]):
                found[name] = names.pop()
                del free[found[name]]
    return found
