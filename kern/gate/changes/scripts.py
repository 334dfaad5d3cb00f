"""Whether an SMT-LIB contract still claims all that it did.

Two contracts that both hold imply each other, so it is their parts that are compared: the new one may assume
no more, and its goal must imply the old one whatever the defined names stand for.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from kern.checking.questions import Compared, ScriptImplies
from kern.gate.changes.functions import Loss, undecided, weakened
from kern.logic.terms import Terms
from kern.project.errors import ContractError
from kern.proving.pool import WorkerPair
from kern.proving.questions import script_implies
from kern.smtlib.parts import Parts, parts_of
from kern.smtlib.script import read_script
from kern.smtlib.syntax import ReadError
from kern.verdict.evidence import Evidence, Outcome

_MOST_CANDIDATES = 4
_MEANINGS = {
    Compared.ASSUMPTIONS: "it assumes more than it did",
    Compared.GOALS: "its goal no longer implies the old one",
}


@dataclass(frozen=True)
class Query:
    parts: Parts
    place: tuple[str, int] = field(compare=False)  # Its script's text, and its number there.
    unread: str = ""  # That text again if some of it was passed over, so that no change there is missed.


def queries(text: str, terms: Terms) -> list[Query]:
    """Empty if the script is ill-formed. Those read into the same `terms` can be compared."""
    with suppress(ReadError):
        read = read_script(text, folded_into=terms).queries
        return [
            Query(parts_of(each), (text, n), text if each.unsupported else "") for n, each in enumerate(read)
        ]
    return []


def script_loss(pair: WorkerPair, old: Sequence[Query], new: Sequence[Query], timeout: float) -> Loss | None:
    """None if each old query is matched by a new one that is at least as strong."""
    earlier, later = set(old), set(new)
    lost, edited = [each for each in old if each not in later], [each for each in new if each not in earlier]
    for place, query in enumerate(lost):
        nearest = sorted(
            enumerate(edited),
            key=lambda each: (each[1].parts.goals != query.parts.goals, abs(each[0] - place)),
        )
        losses = []
        for _, candidate in nearest[:_MOST_CANDIDATES]:
            if (loss := next(_losses(pair, query, candidate, timeout), None)) is None:
                break
            losses.append(loss)
        else:
            return (
                losses[0] if len(edited) >= len(lost) else Loss("removed", "a check-sat was removed from it")
            )
    return None


def _losses(pair: WorkerPair, old: Query, new: Query, timeout: float) -> Iterator[Loss]:
    def ask(compared: Compared, name: str = "") -> Evidence | None:
        with suppress(ContractError):
            return script_implies(pair, ScriptImplies(old.place, new.place, compared, name), timeout)
        return None

    was, now = old.parts, new.parts
    for name in was.redeclared(now):
        yield undecided(f"`{'the sort ' if name.is_sort else ''}{name.text}` does not mean what it did")
    for name, declaration in now.declarations.items():
        if was.declarations.get(name, declaration) == declaration:
            continue
        if not (answer := ask(Compared.DEFINITION, name.text)) or answer.outcome is not Outcome.PROVED:
            yield undecided(f"`{name.text}` does not mean what it did")
    if reason := now.unsupported or was.unsupported:
        yield undecided(reason)
    if was.is_horn != now.is_horn:
        yield undecided("only one of the two is Horn clauses, which turns its meaning round")
    if now.is_horn:  # Each further clause is one more thing for the invariant to meet.
        if not {*was.assumptions, *was.goals} <= {*now.assumptions, *now.goals}:
            yield undecided("a Horn clause was changed or removed")
        return
    compared = [] if set(now.assumptions) <= set(was.assumptions) else [Compared.ASSUMPTIONS]
    for part in compared + ([] if now.goals == was.goals else [Compared.GOALS]):
        if (answer := ask(part)) is None:
            yield undecided("the two cannot be read together")
        elif answer.outcome is Outcome.REFUTED:
            if any(not each.definition and n not in was.declarations for n, each in now.declarations.items()):
                yield undecided("it speaks of names that the old one did not declare")
            yield weakened(_MEANINGS[part], answer.details.get("counterexample", {}))
        elif answer.outcome is not Outcome.PROVED:
            yield undecided(f"the comparison is {answer.outcome}")
