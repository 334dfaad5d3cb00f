"""The last step of every proof's evidence, in the caller's process: no T or F without the checker's word."""

from kern.checking.protocol import Conclusion
from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Evidence, Outcome, Owner


def endorsed(worded: Evidence, claim: int, conclusion: Conclusion, trusts_solver: bool) -> Evidence:
    concluded = conclusion.outcome if conclusion.claim == claim else None
    if worded.verdict is Verdict.N or worded.outcome is concluded:
        return worded
    is_marked = worded.outcome is Outcome.PROVED and worded.details.get("proof", {}).get("trusted")
    if trusts_solver and is_marked and concluded is Outcome.UNKNOWN:
        return worded
    message = f"a fault in kern: the checker did not conclude that this is {worded.outcome}"
    return Evidence(source="proof", outcome=Outcome.ERRORED, message=message, owner=Owner.HARNESS)
