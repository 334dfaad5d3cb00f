"""Having an entry checked for a claim that two versions behave alike. A model only says what to try next."""

from contextlib import suppress

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.checking.protocol import Case, Finding, Rejection, Satisfied, Suspect, Verify
from kern.checking.sameness import SamenessChecker
from kern.il.conditions import closed
from kern.inference.reading import Reading, TooLong
from kern.logic.obligation import Obligation
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.proving.checker.counterexamples import unconfirmed
from kern.proving.checker.proofs import checked_proof
from kern.python.arguments import written


def verify(checker: SamenessChecker, request: Verify) -> Finding | Rejection:
    """A model gives the links that it breaks, or else its arguments."""
    entry = checker.entry(request)
    if "model" not in entry.data:
        return checked_proof(checker, entry, request.draws)[0]
    obligation = checker.obligation(entry.claim, entry.part)
    require(checker.cases, "a model is no proof")
    evaluator, joint = unconfirmed(obligation, entry.data["model"]), checker.joint

    def holds(term: Term) -> bool | None:
        with suppress(Undetermined, Rejected):
            return bool(evaluator.value(closed(joint.cx.f, term)))
        return None

    if broken := checker.cases[entry.part.number if isinstance(entry.part, Case) else 0].broken:
        found = {link: holds(each) for link, each in broken.items()}
        wanted = True if any(found.values()) else None
        return Satisfied(facts=tuple(link for link, each in found.items() if each is wanted))
    candidate = None
    with suppress(Undetermined, Rejected, TooLong):
        reading = Reading(joint.cx.f, joint.inputs, evaluator.value, codes=_keys(obligation, evaluator))
        candidate = written({name: reading.plain(each) for name, each in joint.arguments.items()})
    return Suspect("the versions may differ", 0, False, candidate=candidate)


def _keys(obligation: Obligation, evaluator: Evaluator) -> tuple[int, ...]:
    """The numbers at which a dict or a set may be looked up."""
    found = []
    for each in subterms(*obligation.assertions):
        if each.op == "function" and each.args and each.args[-1].sort is INT and not each.loose:
            with suppress(Undetermined):
                found.append(evaluator.value(each.args[-1]))
    return tuple(dict.fromkeys(found))
