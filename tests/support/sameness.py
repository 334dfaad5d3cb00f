"""Two revisions in one text. `«old¦new»` is an edit, `#: path` starts a file, and the claim is about `f`."""

import re
from textwrap import dedent

from evidence.soundness.sameness import attempt, question
from kern.verdict.evidence import Outcome


def asked(text):
    """`#= old new` names other functions, as `name` or `path::name`."""
    text, revisions = dedent(text), []
    for side in (1, 2):
        own = re.sub("«(.*?)¦(.*?)»", rf"\{side}", text, flags=re.DOTALL)
        first, *others = re.split(r"^#: (.*)\n", own, flags=re.MULTILINE)
        revisions.append({"m.py": first, **dict(zip(others[::2], others[1::2], strict=True))})
    named = re.search("^#= (.*)", text, re.MULTILINE)
    given = named[1].split() if named else ["C.f" if re.search("^    def f", text, re.MULTILINE) else "f"]
    names = [each if "::" in each else f"m.py::{each}" for each in (given[0], given[-1])]
    edited = [path for path, own in revisions[1].items() if revisions[0].get(path) != own]
    return question(*revisions, names, edited)


def by_normal_form(text):
    return attempt(asked(text), 600, solves=False).evidence


def by_any_route(text, types={}):  # noqa: B006
    return attempt(asked(text), 600, types=types)


def is_proved(evidence):
    return evidence.outcome is Outcome.PROVED


def cases(table):
    """For `parametrize`. Blank lines part them."""
    found = [each.strip("\n") + "\n" for each in re.split(r"\n\n+", table) if each.strip()]
    return {"argvalues": found, "ids": [" ".join(each.split())[:70] for each in found]}


def edits(heading, table):
    """For `parametrize`. Each line is a function's body. `;;` starts a line, and `>` then indents it."""
    lines = (
        re.sub(r" *;; *(>*)", lambda found: "\n    " + "    " * len(found[1]), e)
        for e in table.strip().split("\n")
    )
    return {"argvalues": [f"{heading}\n    {each}\n" for each in lines], "ids": table.strip().split("\n")}
