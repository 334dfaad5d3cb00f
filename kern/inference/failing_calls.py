"""From a model of a function's obligation to a call that really fails."""

import ast
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from math import isfinite

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.checking.calls import Calls, FailedCall
from kern.inference.reading import Reading, TooLong
from kern.logic.obligation import Obligation
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.python.arguments import Built, Table, parts_of

_LONGEST_SHORTENED = 100
_NEIGHBOURS, _MOST_SIMPLIFICATIONS = 400, 300
# Rounds of loops allowed for the model's own arguments, and for each neighbour's.
ROUNDS, _ROUNDS_FOR_A_NEIGHBOUR, _ROUNDS_FOR_ALL_NEIGHBOURS = 3_000_000, 100_000, 2_000_000
_ROUNDS_IF_BRIEF = 20_000


class FailingCallSearch:
    def __init__(self, calls: Calls, obligation: Obligation, evaluator: Evaluator, wants_gap: bool) -> None:
        """With `wants_gap`, a call that shows the contract to be incomplete counts too."""
        self._calls, self._evaluate, self._wants_gap = calls, evaluator.value, wants_gap
        self._terms = [each for each in subterms(*obligation.assertions) if not each.loose]
        self.proposed: dict[str, object] = {}  # The model's own arguments.
        self.is_past_a_limit = False  # Whether they were too much to replay.

    def find(self, is_brief: bool = False) -> FailedCall | None:
        """A model's state in mid-loop may be one that no run reaches. So arguments near it are tried too."""
        claim, spent, unobservable = self._calls.translation.claim, 0, None
        looked_up = [
            e.args[-1] for e in self._terms if e.op == "function" and e.args and e.args[-1].sort is INT
        ]
        codes = tuple(dict.fromkeys(self._values(looked_up)))
        for number, vary in enumerate(self._variations()):
            rounds = _ROUNDS_IF_BRIEF if is_brief else _ROUNDS_FOR_A_NEIGHBOUR if number else ROUNDS
            try:
                reading = Reading(claim.cx.f, claim.inputs, self._evaluate, vary, codes)
                plain = {name: reading.plain(value) for name, value in claim.arguments.items()}
                self.proposed = self.proposed or plain
                failed = self._run(plain, rounds)
                if failed and failed.failure.is_observable:
                    return self._simplified(failed)
                unobservable = unobservable or failed
                spent += rounds - self._calls.replay.rounds_left if number else 0
                self.is_past_a_limit |= not number and self._calls.replay.has_given_up
            except TooLong:
                self.is_past_a_limit |= not number
            except Undetermined:
                break
            if spent >= (_ROUNDS_IF_BRIEF if is_brief else _ROUNDS_FOR_ALL_NEIGHBOURS):
                break
        return unobservable and self._simplified(unobservable)

    def _values(self, terms: list[Term]) -> Iterator[int]:
        for each in terms:
            with suppress(Undetermined):
                yield self._evaluate(each)

    def _run(self, plain: Mapping[str, object], rounds: int) -> FailedCall | None:
        with suppress(Rejected):  # A neighbour of a `Literal` may be of no type.
            failed = self._calls.run(plain, rounds)
            return failed if failed and (self._wants_gap or not failed.failure.is_gap) else None
        return None

    def _simplified(self, failed: FailedCall) -> FailedCall:
        """With fewer items and plainer values, as far as the failure stays. People must read it."""
        place, tries = 0, 0
        while tries < _MOST_SIMPLIFICATIONS:
            parts = [each for value in failed.arguments.values() for each in parts_of(value)]
            if place >= len(parts):
                break
            for simpler in _simpler(parts[place]):
                tries += 1
                again = self._run(_replaced(failed.arguments, parts[place], simpler), _ROUNDS_FOR_A_NEIGHBOUR)
                if (
                    again
                    and again.failure.line == failed.failure.line
                    and again.failure.is_observable >= failed.failure.is_observable
                ):
                    failed = again
                    break
            else:
                place += 1
        return failed

    def _variations(self) -> Iterator[Callable[[int], int]]:
        yield lambda number: number
        unknowns = [e for e in self._terms if e.op == "function" and not e.args and e.sort is INT]
        literals = (n.value for n in ast.walk(self._calls.node) if isinstance(n, ast.Constant))
        pool = sorted({0, 1, *self._values(unknowns), *(each for each in literals if type(each) is int)})
        chance = random.Random(0)

        def nearby(number: int) -> int:
            return (chance.choice(pool) if chance.random() < 0.5 else number) + chance.choice((0, 0, 1, -1))

        yield from [nearby] * _NEIGHBOURS


def _simpler(plain: object) -> list[object]:
    """Each is strictly simpler, so that trying them comes to an end."""
    match plain:
        case list() if len(plain) <= _LONGEST_SHORTENED:
            return [plain[:each] + plain[each + 1 :] for each in reversed(range(len(plain)))]
        case Table(kind, pairs) if len(pairs) <= _LONGEST_SHORTENED:
            return [Table(kind, pairs[:each] + pairs[each + 1 :]) for each in range(len(pairs))]
        case str() if len(plain) <= _LONGEST_SHORTENED:
            readable = "".join(each if each.isprintable() and each.isascii() else "a" for each in plain)
            return [
                *(plain[:each] + plain[each + 1 :] for each in range(len(plain))),
                *({readable} - {plain}),
            ]
        case float() if isfinite(plain):
            options = [0.0, 1.0, -1.0, *(float(f"{plain:.{digits}g}") for digits in (1, 2, 4, 8))]
            return [each for each in options if len(repr(each)) < len(repr(plain))]
        case Decimal():
            rounded = [
                Decimal(0),
                Decimal(1),
                *(Decimal(f"{plain:.{digits}g}") for digits in (1, 2, 4, 8, 29)),
            ]
            return [each for each in rounded if len(str(each)) < len(str(plain))]
        case int() if abs(plain) > 20 and not isinstance(plain, bool):
            return [
                each
                for each in (0, 1, -1, 2, 10 ** (plain.bit_length() * 3 // 10), plain // 2)
                if abs(each) < abs(plain)
            ]
    return []


def _replaced(arguments: Mapping[str, object], old: object, new: object) -> dict[str, object]:
    """Wherever it stands, so that what was one object stays one."""
    made: dict[int, object] = {id(old): new}

    def copy(each: object) -> object:
        if id(each) not in made:
            match each:
                case Built(kind, fields):
                    made[id(each)] = Built(kind, {name: copy(value) for name, value in fields.items()})
                case Table(kind, pairs):
                    made[id(each)] = Table(kind, [(copy(key), copy(value)) for key, value in pairs])
                case list() | tuple():
                    made[id(each)] = type(each)(map(copy, each))
        return made.get(id(each), each)

    return {name: copy(each) for name, each in arguments.items()}
