"""Whether an SMT-LIB contract still claims all that it did.

Two contracts that both hold imply each other, so it is their parts that are compared: the new one may assume
no more, and its goal must imply the old one whatever the defined names stand for.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from kern.gate.changes.functions import Loss, undecided, weakened
from kern.project.errors import ContractError
from kern.project.fingerprints import smt_tokens
from kern.project.sources import Source
from kern.proving.contracts import Options
from kern.proving.pool import WorkerPair
from kern.proving.scripts import ScriptRun
from kern.verdict.evidence import Evidence, Outcome

Form = tuple[str, ...]  # The tokens of one S-expression.
_MOST_CANDIDATES = 4
_DEFINITIONS = ("define-const", "define-fun", "define-fun-rec")


class Query(NamedTuple):
    """What is live at one `check-sat`."""

    declarations: tuple[Form, ...]
    assumptions: tuple[Form, ...]
    goals: tuple[Form, ...]  # As asserted, so denied.


def queries(data: bytes) -> list[Query]:
    """As far as the text makes sense. It is the proof of a contract that holds it to the standard."""
    tokens = [each.decode(errors="surrogateescape").strip("\ufeff") for each in smt_tokens(data)]
    found: list[Query] = []
    declared: list[Form] = []
    asserted: list[Form] = []
    levels: list[tuple[int, int, int]] = []  # How many were pushed, declared and asserted.
    is_global = False
    for command in _forms([each for each in tokens if each]):
        match _forms(command[1:-1]):
            case [("assert",), term]:
                asserted.append(term)
            case [("check-sat",)]:
                found.append(_query(declared, asserted, 1))
            case [("check-sat-assuming",), listed]:
                literals = _forms(listed[1:-1])
                found.append(_query(declared, [*asserted, *literals], len(literals) or 1))
            case [("push",), *number]:
                levels.append((_count(number), len(declared), len(asserted)))
            case [("pop",), *number]:
                left = _count(number)
                while left > 0 and levels:
                    pushes, declarations, assertions = levels.pop()
                    levels += [(pushes - left, declarations, assertions)] * (pushes > left)
                    left -= pushes
                    del declared[len(declared) if is_global else declarations :], asserted[assertions:]
            case [("reset" | "reset-assertions" as name,)]:
                is_global &= name != "reset"
                declared, asserted, levels = declared * is_global, [], []
            case [("set-option",), (":global-declarations" | ":global-decls",), value]:
                is_global = value == ("true",)
            case [("exit",)]:
                break
            case [(name,), _, *_] if name.startswith(("declare-", "define-")) or name == "set-logic":
                declared.append(command)
    return found


def _forms(tokens: Sequence[str]) -> list[Form]:
    found, start, depth = [], 0, 0
    for place, token in enumerate(tokens, 1):
        depth += (token == "(") - (token == ")")
        if depth <= 0:
            found.append(tuple(tokens[start:place]))
            start, depth = place, 0
    return found


def _count(written: list[Form]) -> int:
    return int(written[0][0][:20]) if written and written[0][0].isdecimal() else 1


def _query(declared: list[Form], asserted: list[Form], last: int) -> Query:
    goals = [each for each in asserted if "goal" in _labels(each)] or asserted[-last:]
    return Query(tuple(declared), tuple(each for each in asserted if each not in goals), tuple(goals))


def _labels(term: Form) -> list[str]:
    return [term[place + 1].strip("|") for place, token in enumerate(term[:-1]) if token == ":named"]


def script_loss(pair: WorkerPair, old: Sequence[Query], new: Sequence[Query], timeout: float) -> Loss | None:
    """None if each old query is matched by a new one that is at least as strong."""
    earlier, later = set(old), set(new)
    lost, edited = [each for each in old if each not in later], [each for each in new if each not in earlier]
    for place, query in enumerate(lost):
        nearest = sorted(
            enumerate(edited), key=lambda each: (each[1].goals != query.goals, abs(each[0] - place))
        )
        losses = []
        for _, candidate in nearest[:_MOST_CANDIDATES]:
            if (loss := next(_Pair(pair, query, candidate, timeout).losses(), None)) is None:
                break
            losses.append(loss)
        else:
            return (
                losses[0] if len(edited) >= len(lost) else Loss("removed", "a check-sat was removed from it")
            )
    return None


class _Pair:
    def __init__(self, pair: WorkerPair, old: Query, new: Query, timeout: float) -> None:
        self._pair, self._old, self._new, self._timeout = pair, old, new, timeout
        self._before = {_name(each): each for each in old.declarations}
        self._added = [each for each in new.declarations if _name(each) not in self._before]

    def losses(self) -> Iterator[Loss]:
        old, new = self._old, self._new
        declared = [*old.declarations, *(each for each in self._added if each[1] != "set-logic")]
        for now in new.declarations:
            was = self._before.get(_name(now), now)
            if was != now and now[1] != "set-logic" and not self._is_equal(declared, was, now):
                yield undecided(f"`{_name(now)}` does not mean what it did")
        if assumed := [each for each in new.assumptions if each not in old.assumptions]:
            yield from self._unless_implied(declared, old.assumptions, assumed, "it assumes more than it did")
        if new.goals != old.goals:
            opaque = [part for each in old.declarations for part in _without_body(each)]
            opaque += declared[len(old.declarations) :]
            yield from self._unless_implied(
                opaque, old.goals, new.goals, "its goal no longer implies the old one"
            )

    def _is_equal(self, declared: list[Form], was: Form, now: Form) -> bool:
        (*heading, _), (*other, body) = _forms(was[1:-1]), _forms(now[1:-1])
        if was[1] not in ("define-const", "define-fun") or heading != other:
            return False
        listed = _forms(heading[2][1:-1]) if was[1] == "define-fun" else []
        applied = ("(", was[2], *(each[1] for each in listed), ")") if listed else (was[2],)
        equation = ("(", "=", *applied, *body, ")")
        claim = ("(", "forall", *heading[2], *equation, ")") if listed else equation
        return (answer := self._ask(declared, (), [claim])) is not None and answer.outcome is Outcome.PROVED

    def _unless_implied(
        self, declared: list[Form], given: Sequence[Form], goals: Sequence[Form], meaning: str
    ) -> Iterator[Loss]:
        if (answer := self._ask(declared, given, goals)) is None:
            yield undecided("the two cannot be read together")
        elif answer.outcome is Outcome.REFUTED and any(
            each[1].startswith("declare-") for each in self._added
        ):
            yield undecided("it speaks of names that the old one did not declare")
        elif answer.outcome is Outcome.REFUTED:
            yield weakened(meaning, answer.details.get("counterexample", {}))
        elif answer.outcome is not Outcome.PROVED:
            yield undecided(f"the comparison is {answer.outcome}")

    def _ask(self, declared: list[Form], given: Sequence[Form], goals: Sequence[Form]) -> Evidence | None:
        labels = (f"kern_label_{number}" for number in count())  # Both sides may use the same.

        def text(form: Form) -> str:
            return " ".join(next(labels) if form[i - 1] == ":named" else each for i, each in enumerate(form))

        lines = [
            *map(text, declared),
            *(f"(assert {text(each)})" for each in given),
            f"(assert (not (and true {' '.join(map(text, goals))})))",
            "(check-sat)",
        ]
        with suppress(ContractError):
            run = ScriptRun(self._pair, Source("\n".join(lines)), Options(self._timeout, allow_vacuous=True))
            return run.run().claims[0].evidence[0]
        return None


def _name(declaration: Form) -> str:
    if declaration[1] == "set-logic":
        return "the logic"
    name = " ".join(_forms(declaration[2:-1])[0]).strip("|")
    return f"the sort {name}" if "-sort" in declaration[1] else name


def _without_body(declaration: Form) -> Iterator[Form]:
    _, *parts = _forms(declaration[1:-1])
    if declaration[1] == "define-funs-rec":
        headings = [_forms(each[1:-1]) for each in _forms(parts[0][1:-1])]
    elif declaration[1] in _DEFINITIONS:
        headings = [parts[:-1]]
    else:
        headings = []
        yield declaration
    for name, *listed, sort in (each for each in headings if len(each) > 1):
        domain = (token for each in listed for pair in _forms(each[1:-1]) for token in pair[2:-1])
        yield ("(", "declare-fun", *name, "(", *domain, ")", *sort, ")")
