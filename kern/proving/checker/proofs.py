"""What a checked proof is made of."""

from functools import cache

from kern.checking.claims import Checker, Entry
from kern.checking.protocol import Proof
from kern.logic.terms import Term

_MOST_STEPS_DRAWN, _WIDEST_LITERAL, _MOST_LITERALS_SHOWN = 60, 80, 8


def checked_proof(checker: Checker, entry: Entry, draws: bool) -> tuple[Proof, list[Term]]:
    """And its premises. With `draws`, a small one comes with its steps."""
    proved, written, graph = checker.check_proof(entry), entry.data["proof"], None
    if draws and len(proved.clauses) <= _MOST_STEPS_DRAWN and len(written["terms"]) <= 10 * _MOST_STEPS_DRAWN:
        from kern.smtlib.printer import show_term

        show, steps = cache(lambda literal: show_term(literal, limit=_WIDEST_LITERAL)), []
        for step, clause in zip(written["steps"], proved.clauses, strict=True):
            rest = ["..."] if len(clause) > _MOST_LITERALS_SHOWN else []
            literals = [*map(show, clause[:_MOST_LITERALS_SHOWN]), *rest]
            text = f"(or {' '.join(literals)})" if len(literals) > 1 else "".join(literals) or "false"
            steps.append((step[0], text, tuple(number - 1 for number in step[2]) if len(step) > 2 else ()))
        graph = tuple(steps)
    asserted = set(checker.obligation(entry.claim, entry.part).assertions)
    bound = sum(premise in asserted for premise in proved.premises)
    return Proof(dict(proved.rules.most_common()), len(proved.premises), bound, graph), proved.premises
