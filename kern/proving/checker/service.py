"""The checker's process. It holds one contract at a time, and never loads a solver.

Each language is slow to import, and a run may need only one, so they are imported where they are used.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from kern.checker.rejection import Rejected
from kern.checking.claims import Checker
from kern.checking.garbage import tidy
from kern.checking.protocol import (
    Accepted,
    Describe,
    DigestAssumptions,
    GuessVariant,
    ListImported,
    ListLoops,
    Read,
    Rejection,
    State,
    Verify,
)
from kern.checking.questions import Implies, Models, ReadModel, ScriptImplies
from kern.checking.versions import Compare, Follow, ListRevisions
from kern.logic.errors import IllFormed

if TYPE_CHECKING:
    from kern.checking.functions import FunctionChecker
    from kern.checking.sameness import SamenessChecker
    from kern.checking.scripts import ScriptChecker

Opening = Read | Implies | ScriptImplies | Compare
AboutAFunction = Describe | ListLoops | GuessVariant | ListImported | Follow | ListRevisions
Question = Opening | Models | ReadModel | State | Verify | DigestAssumptions | AboutAFunction

_checker: Checker


def handle(request: Question) -> Iterator[object]:
    global _checker
    match request:
        case Read() | Implies() | ScriptImplies() | Compare():
            _close()
            _checker = _open(request)
            yield _checker.contract
        case Models() | ReadModel():
            from kern.proving.checker import inputs

            yield inputs.answer(request)
        case State(claim, part):
            yield _checker.state(claim, part)
        case Verify():
            yield _verify(request)
        case DigestAssumptions(claim):
            yield _checker.digest_of_assumptions(claim)
        case Describe(claim, hints):
            yield cast("FunctionChecker", _checker).describe(claim, hints)
        case GuessVariant(claim, loop):
            from kern.inference.variants import likeliest

            yield likeliest(cast("FunctionChecker", _checker).translation(claim), loop)
        case ListLoops(claim):
            yield cast("FunctionChecker", _checker).loops(claim)
        case Follow(claim, route):
            yield cast("SamenessChecker", _checker).follow(claim, route)
        case ListRevisions():
            yield cast("SamenessChecker", _checker).revisions()
        case ListImported():
            yield cast("FunctionChecker", _checker).imported()


def _close() -> None:
    """So that two contracts never take up memory at once."""
    globals().pop("_checker", None)
    tidy()


def _open(request: Opening) -> Checker:
    if isinstance(request, Implies):
        from kern.checking.implications import Implication

        return Implication(request)
    if isinstance(request, ScriptImplies):
        from kern.checking.script_implications import ScriptImplication

        return ScriptImplication(request)
    if isinstance(request, Compare):
        from kern.checking.sameness import SamenessChecker

        return SamenessChecker(request)
    if request.is_python:
        from kern.checking.functions import FunctionChecker

        return FunctionChecker(request)
    from kern.checking.scripts import ScriptChecker

    return ScriptChecker(request)


def _verify(request: Verify) -> Accepted | Rejection:
    try:
        if hasattr(_checker, "follow"):
            from kern.proving.checker import sameness

            found = sameness.verify(cast("SamenessChecker", _checker), request)
        elif _checker.request.is_python:
            from kern.proving.checker import functions

            found = functions.verify(cast("FunctionChecker", _checker), request)
        else:
            from kern.proving.checker import scripts

            found = scripts.verify(cast("ScriptChecker", _checker), request)
    except (Rejected, IllFormed) as problem:
        return Rejection(str(problem))
    return found if isinstance(found, Rejection) else Accepted(found, _checker.conclusion(request.claim))
