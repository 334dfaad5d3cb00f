"""Tests that were vacuous before the change, and so are no reason to stop it."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from kern.gate.changes.checks import CheckReader
from kern.python.contracted import AnyFunction
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome


def text_of(reader: CheckReader, test: str) -> list[str] | None:
    """Its own function, whatever it is called. None for a test that has none, such as a doctest."""
    for node in (each for each in reader.code(test)[:1] if isinstance(each, AnyFunction)):
        return list(map(ast.dump, (*node.decorator_list, node.args, *node.body)))
    return None


def waived(claims: Sequence[Claim], tests: Collection[str], reason: str) -> list[Claim]:
    """Each of these tests stands apart with a waiver, unless a claim requires a test and has no other."""

    def is_debt(evidence: Evidence) -> bool:
        return evidence.outcome is Outcome.VACUOUS and evidence.source == "test" and evidence.part in tests

    found, apart = [], dict[str, Evidence]()
    for claim in claims:
        debts = list(filter(is_debt, claim.evidence))
        rest = tuple(each for each in claim.evidence if not is_debt(each))
        if debts and not rest and not claim.requires:
            claim = replace(claim, waiver=claim.waiver or reason)
        elif debts and claim.name not in tests and _can_spare(claim, rest):
            claim = replace(claim, evidence=rest)
            apart |= {each.part: each for each in debts}
        found.append(claim)
    alone = (Claim(name=n, path=n.partition("::")[0], evidence=(e,), waiver=reason) for n, e in apart.items())
    return [*found, *alone]


def _can_spare(claim: Claim, rest: Sequence[Evidence]) -> bool:
    has_test = any(each.source == "test" and not each.origin and each.verdict is Verdict.T for each in rest)
    return bool(rest) and (has_test or "test" not in claim.requires)
