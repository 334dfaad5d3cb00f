"""The wide search for a spoil that one test notices, in forks that no other test has touched."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from time import monotonic
from typing import Any, Union

from ....workers.confinement.refusals import Refusal
from ..channel import Message
from ..faults import is_check
from ..forks import Lost, Tell
from ..replay import is_fatal, refusal_in
from ..roles import CODE
from ..statements import statements_in
from . import names, spoils, values
from .bench import GRACE_SECONDS, Bench, noticed
from .liveness import live_check
from .spoils import Spoil, Spoiler
from .watch import Watch, exceptions_named
from .wires import Wire

AnySpoil = Union[Spoil, names.NameSpoil]

_NOTHING = Spoil("nothing", only_function="")
_BASIC = (spoils.ALTERED, spoils.SKIPPED)
# These change whatever a call gives, so to pass with one of them is to overlook something.
_TELLING = (spoils.SKIPPED, spoils.OBJECTS, spoils.STRANGE, spoils.NONE)
_MOST_FUNCTIONS, _MOST_NARROWED, _MOST_LITERALS = 8, 6, 8
_ABOUT_COROUTINES = re.compile("coroutine|awaitable|^cr_|^__await", re.IGNORECASE)
_MOST_HANGS, _REPEATS = 4, 4


class Investigation:
    def __init__(self, bench: Bench, name: str) -> None:
        self._bench = bench
        self._roles = bench.roles
        self._name = name
        self._deadline = monotonic() + bench.timeout
        self._seconds = 2 + 50 * bench.green[name]["seconds"] + 5 * bench.setup_seconds  # For one run.
        self._seen: Message = {}  # In the unspoiled run.
        self._unnoticed: list[tuple[AnySpoil, list[Message]]] = []  # Each with what went wrong.

    def run(self) -> Message:
        seen = self._seen = self._alone(None)
        if any(map(is_check, seen["faults"])):
            if fault := self._relapse():
                return {"finding": "flaky", "fault": fault}
            seen = self._seen = self._alone(None)
        if refusal := refusal_in(seen["faults"]):
            return _refused("it", refusal)
        if faults := seen["faults"]:
            how = "hangs or dies" if is_fatal(faults) else f"does not pass ({faults[0]['type']})"
            return _undecided(f"it {how} when run again by itself, with nothing spoiled")
        self._seconds = 0.5 + 10 * seen["seconds"]
        for file in seen["lines"]:
            statements_in(file)  # Once here, not in each fork.
        if finding := self._search(list(self._spoils())) or self._search(list(self._narrowed())):
            return finding
        if refusal := refusal_in([each for _, faults in self._unnoticed for each in faults]):
            return _refused("with the code spoiled it", refusal)
        if doubt := self._doubt(self._unnoticed):
            return _undecided(doubt)
        return {
            "finding": "vacuous",
            "functions": list(dict.fromkeys(function for function, _ in seen["calls"])),
            "tried": list(dict.fromkeys(spoil.description for spoil, _ in self._unnoticed)),
            "has_check": seen["has_check"],
            "unawaited": seen.get("unawaited"),
            "uses_mocks": seen.get("uses_mocks", False),
        }

    def _search(self, every: list[AnySpoil]) -> Message | None:
        """A finding, unless every spoil was tried and went unnoticed."""
        every = list(filter(self._can_take, every))
        sharing = {n: each for n, each in enumerate(every) if isinstance(each, Spoil) and not each.is_skipped}
        results, promising = self._together({n: each for n, each in sharing.items() if each.leaves_effects})
        if not promising:
            more, promising = self._together(
                {n: each for n, each in sharing.items() if not each.leaves_effects}
            )
            results |= more
        for place in [*promising, *range(len(every))]:
            if place in results:
                continue
            if monotonic() > self._deadline and self._seen["has_check"]:
                return _undecided("time ran out before every spoil was tried; raise --timeout")
            if sum(is_fatal(each) and not refusal_in(each) for each in results.values()) >= _MOST_HANGS:
                return _undecided("spoiling the code makes the test hang or die")
            result = self._alone(every[place])
            if check := live_check(result["faults"], self._seen["lines"]):
                return noticed(every[place].description, result["spoiled"], check)
            results[place] = result["faults"]
        self._unnoticed += [(every[place], faults) for place, faults in sorted(results.items())]
        return None

    def _can_take(self, spoil: AnySpoil) -> bool:
        return not isinstance(spoil, Spoil) or any(
            spoil.can_affect(function) and spoil.only_call in (None, call)
            for function, call in self._seen["calls"]
        )

    def _run_here(self, spoil: AnySpoil | None) -> tuple[list[Message], Spoiler]:
        spoiler = Spoiler(self._roles, spoil if isinstance(spoil, Spoil) else None, lambda: False)
        return self._bench.run(self._name, None, self._seconds, spoiler), spoiler

    def _in_fork(self, work: Any) -> Iterator[Message]:
        seconds = min(self._seconds, self._bench.timeout) + GRACE_SECONDS
        for message in self._bench.replay.in_fork(work, seconds):
            self._bench.report()
            yield message

    def _alone(self, spoil: AnySpoil | None) -> Message:
        """One run in a fork of its own. With no spoil, it is watched."""
        item, replay = self._bench.items[self._name], self._bench.replay

        def attempt(tell: Tell) -> None:
            seen, start = {}, monotonic()
            if isinstance(spoil, names.NameSpoil):
                spoil.apply(self._roles, item, self._seen["late_imports"])
            if spoil:
                faults, spoiler = self._run_here(spoil)
            else:
                with (watch := Watch(self._roles, replay)).watching():
                    faults, spoiler = self._run_here(None)
                seen = {"seconds": monotonic() - start, "calls": spoiler.calls, **watch.findings(item)}
            tell({"faults": faults, "spoiled": list(spoiler.spoiled), "is_busy": Wire.was_overrun(), **seen})

        try:
            [result] = self._in_fork(attempt)
        except Lost as lost:
            self._bench.report()
            return {"faults": [{"kind": "late" if lost.is_late else "left", "is_deliberate": False}]}
        return result

    def _together(self, group: dict[int, Spoil]) -> tuple[dict[int, list[Message]], list[int]]:
        """Saves forks: spoils share one, if the test still passes after them and calls the same functions.

        Returns the faults of those that went unnoticed, and the one that did not, for it to be confirmed.
        Leaving a call out is never among them, since an earlier run may have had its effect already.
        """
        functions = {function for function, _ in self._seen["calls"]}

        def attempts(tell: Tell) -> None:
            for place, spoil in group.items():
                faults, spoiler = self._run_here(spoil)
                is_noticed = bool(live_check(faults, self._seen["lines"]))
                tell(
                    {
                        "place": place,
                        "faults": faults,
                        "is_noticed": is_noticed,
                        "took": bool(spoiler.spoiled),
                    }
                )
                if is_noticed or is_fatal(faults) or not spoiler.was_called or monotonic() > self._deadline:
                    return
            faults, spoiler = self._run_here(None)
            tell({"is_unharmed": not faults and functions == {function for function, _ in spoiler.calls}})

        told: list[Message] = []
        with suppress(Lost):
            told.extend(self._in_fork(attempts) if len(group) > len(_BASIC) else ())
        if told and told[-1].get("is_unharmed"):
            return {each["place"]: each["faults"] for each in told[:-1] if each["took"]}, []
        return {}, [each["place"] for each in told if each.get("is_noticed")]

    def _relapse(self) -> Message | None:
        """A failure after a pass. One that never passes here may only need the other tests."""
        has_passed = False
        for _ in range(_REPEATS):
            faults: list[Message] = self._alone(_NOTHING)["faults"]
            if has_passed and (check := next(filter(is_check, faults), None)):
                return check
            has_passed |= not faults
        return None

    def _spoils(self) -> Iterator[AnySpoil]:
        seen = self._seen
        yield from _BASIC if seen["calls"] else ()
        if not seen["has_check"]:
            return
        yield from self._call_spoils() if seen["calls"] else ()
        yield from names.constants(self._roles, seen["names"], seen["late_imports"])
        if not seen["calls"] and not seen.get("uses_mocks"):
            yield from (names.REPLACED, names.REMOVED)

    def _call_spoils(self) -> Iterator[Spoil]:
        seen = self._seen
        meddling = spoils.meddling(values.ALTERED, seen["names"])
        yield from (*_TELLING[1:], meddling, *spoils.EXTREMES, *spoils.EFFECTS)
        yield from (spoils.echoing(0), spoils.echoing(-1), spoils.planted(seen["literals"]))
        yield from (spoils.meddling(each, []) for each in (values.LOWERED, values.RAISED, values.EMPTIED))
        for literal in seen["literals"][:_MOST_LITERALS]:
            yield spoils.returning("one of the test's own values returned", literal)
        for error in exceptions_named([*seen["names"], "RuntimeError"], self._roles):
            yield Spoil("an exception raised", error=error)

    def _narrowed(self) -> Iterator[Spoil]:
        """One function or call at a time: another's spoil may cancel this one, or crash the test first."""
        if not self._seen["has_check"]:
            return
        crashing = [
            spoil
            for spoil, faults in self._unnoticed
            if faults and isinstance(spoil, Spoil) and not spoil.error and not is_fatal(faults)
        ]
        chosen = list(dict.fromkeys([spoils.ALTERED, spoils.OBJECTS, *crashing]))[:_MOST_NARROWED]
        functions = list(dict.fromkeys(function for function, _ in reversed(self._seen["calls"])))
        for function in functions[:_MOST_FUNCTIONS] if len(functions) > 1 else ():
            yield from (
                spoil._replace(only_function=function) for spoil in dict.fromkeys([*chosen, spoils.SKIPPED])
            )
        calls = list(dict.fromkeys(identity for _, identity in self._seen["calls"]))
        made = Counter(function for function, _ in set(map(tuple, self._seen["calls"])))
        covered = {
            call for f, call in self._seen["calls"] if made[f] == 1 and f in functions[:_MOST_FUNCTIONS]
        }
        for call in dict.fromkeys(calls[:-4:-1] + calls[:2]) if len(calls) > len(functions) else ():
            if call not in covered:
                yield from (spoil._replace(only_call=call) for spoil in (*_BASIC, spoils.OBJECTS))

    def _doubt(self, results: list[tuple[AnySpoil, list[Message]]]) -> str | None:
        """Why the spoils may have missed what the test checks."""
        seen = self._seen
        if seen.get("other_process"):
            return "it runs or talks to another process, where kern cannot spoil the code"
        if not seen["has_check"]:
            return None
        if any(map(_is_native, self._roles.modules(CODE))):
            return "the project has native code, which kern cannot spoil"
        if seen["calls"]:
            got_through = any(
                spoil in _TELLING and all(map(_is_at_check, faults)) for spoil, faults in results
            )
            if not got_through or any(spoil in _BASIC and is_fatal(faults) for spoil, faults in results):
                return "spoiling the code stopped the test before its checks"
            return "it calls the code too often for every call to be spoiled" if seen["is_busy"] else None
        if seen.get("unawaited") and not any(map(_ABOUT_COROUTINES.search, seen["names"])):
            return None
        needs_names = any(spoil is names.REPLACED and faults for spoil, faults in results)
        library = seen.get("library")
        reasons = {
            "it uses the code without calling a Python function of it": needs_names,
            "its module takes values from the code while it is imported": seen["computes_on_import"]
            and not seen.get("uses_mocks"),
            "it calls no code under test, but looks at files": seen.get("reads_files"),
            f"it calls {library}, and no code of this project; see --source": library,
            "no code under test was found; name it with --source": not self._roles.finds_code,
        }
        return next((reason for reason, applies in reasons.items() if applies), None)


def _is_at_check(fault: Message) -> bool:
    return is_check(fault) or fault.get("excuses_check", False)


def _is_native(module: Any) -> bool:
    bindings = (type(each).__module__ in ("ctypes", "cffi.api") for each in vars(module).values())
    return module.__file__.endswith(tuple(EXTENSION_SUFFIXES)) or any(bindings)


def _refused(subject: str, refusal: Refusal) -> Message:
    return {
        **_undecided(f"{subject} tries to {refusal.action}, which a probe may not"),
        "needs_copy": refusal.is_local,
    }


def _undecided(reason: str) -> Message:
    return {"finding": "undecided", "reason": reason}
