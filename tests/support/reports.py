"""Reports made by hand, for the formats to render."""

from kern import Claim, Evidence, Outcome, Owner, Report, Verdict

HOSTILE = (
    "\"'><script>alert(1)</script><img src=x onerror=alert(1)> ]]> --> &amp; &#0; \\| a|b `` ``` ~~~ **b** "
    "[link](https://example.invalid) {0} @team $(id) %0A [[ATTACHMENT|/etc/passwd]] ##[error]x\n"
    "::error::forged\r\n# heading\n```\n\x00\x1b[31m\x85\u202e\u2028\ud800\udc80\ufffe\uffff é 😀"
)


def observed(outcome, owner=None, source="test", message="as it says", origin="", part="", **details):
    outcome = Outcome(outcome)
    usual = {Verdict.T: None, Verdict.N: Owner.HARNESS}.get(outcome.verdict, Owner.CODE)
    owner = Owner(owner) if owner else usual
    return Evidence(
        source=source,
        outcome=outcome,
        owner=owner,
        message=message,
        origin=origin,
        part=part,
        details=details,
    )


def claim(name, *evidence, **rest):
    return Claim(name=name, evidence=evidence, **rest)


def report(*claims, **rest):
    return Report(claims=claims, **rest)


def saying(text):
    """`text` in every place where a user's words can stand."""
    values, lines = {text: text}, {"line": 1, "text": text}
    graph = [{"rule": text, "clause": text, "premises": premises} for premises in ([], [0])]
    proof = {"rules": {text: 1}, "graph": graph} | dict.fromkeys(
        ("steps", "premises", "premises_bound", "holes", "trusted"), 0
    )
    told = dict.fromkeys(("message", "origin", "part", "traceback", "output", "command", "returned"), text)
    shown = {"counterexample": values, "goal": lines, "excerpt": lines, "pytest": text, "attachments": [text]}
    return report(
        claim(f"1 {text}", observed("refuted", source="proof", **told, **shown), path=text, line=1),
        claim(f"2 {text}", observed("unchecked", source="proof", candidate=values, **told)),
        claim(f"3 {text}", observed("failed", diff=f"-\n+\n@\n-{text}\n", tests=[text], **told), waiver=text),
        claim(f"4 {text}", observed("proved", source="proof", proof=proof, **told)),
        claim(f"5 {text}", observed("skipped", "test", **told)),
        warnings=(text,),
        details={"since": {"ref": text, "commit": text, "files": [text]}, "changes": _changes_saying(text)},
    )


def _changes_saying(text):
    named = {"name": text, "path": text, "was": text, "line": 1, "kind": "function"}
    named["callers"] = [{"name": text, "behaviour": "differs", "message": f"1 {text}"}]
    differences = [dict.fromkeys(("call", "before", "after", "message", "pytest"), text)]
    survivors = [{"line": 1, "old": text, "new": text, "fate": "survived"}]
    mutants = {"total": 1, "tried": 1, "survivors": survivors}
    return [
        named | {"behaviour": "differs", "differences": differences},
        named | {"behaviour": "differs", "differences": differences, "standing": "noticed", "message": text},
        named | {"behaviour": "undecided", "reason": text},
        named | {"behaviour": "new", "standing": "unmeasured", "message": text, "waiver": text},
        named | {"behaviour": "new", "standing": "tested", "message": text, "mutants": mutants},
    ]


def with_changes():
    """A gate's report on a difference that nothing notices, and on one that a test does."""
    shown = {
        "call": "f(50)",
        "before": "10",
        "after": "0",
        "pytest": "def test_f():\n    assert f(50) == 0\n",
    }
    differing = {"path": "m.py", "kind": "function", "behaviour": "differs"}
    differing["differences"] = [{**shown, "message": "`f(50)` was 10, and is now 0"}]
    caller = {"name": "m.py::total", "behaviour": "undecided"}
    changes = [
        {"name": "m.py::g", "line": 9, "standing": "noticed", "message": "test_g fails", "callers": []},
        {
            "name": "m.py::f",
            "line": 4,
            "standing": "unnoticed",
            "message": "no test notices",
            "callers": [caller],
        },
    ]
    flag = observed("unknown", "test", origin="since", part="m.py::f", change="unnoticed", line=4, **shown)
    return report(
        claim("m.py::f", observed("proved", source="proof"), flag, path="m.py", line=1),
        claim("test_g", observed("passed")),
        details={
            "since": {"ref": "main", "commit": "0", "files": ["m.py"]},
            "changes": [differing | each for each in changes],
        },
    )


def many(count, message="as it says"):
    outcomes = list(Outcome)
    return report(
        *(
            claim(
                f"claim {n}", observed(outcomes[n % len(outcomes)], message=message), path="a.py", line=n + 1
            )
            for n in range(count)
        )
    )


def ran(name, outcome="passed", finding="noticed", **rest):
    """One of a project's own tests."""
    probe = {"probe": {"finding": finding, "reason": "it talks to a server"}} if finding else {}
    owner = rest.pop("owner", None if outcome in ("passed", "failed") else "test")
    return observed(outcome, owner, part=name, basis="observed", **probe, **rest)
