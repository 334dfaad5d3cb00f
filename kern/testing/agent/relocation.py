"""Having a copy of the project, which is the working folder, take the place of the original."""

from __future__ import annotations

import os
import re
import sys

from .channel import Message


def relocate(plan: Message) -> None:
    """Else an installed project would lend the copy its code, here and in subprocesses."""
    original = re.compile(rf"(^|(?<==)){re.escape(plan['original'])}(?=/|::|$)")
    here = os.getcwd()

    def moved(text: str) -> str:
        return original.sub(lambda _: here, text)

    for key in ("arguments", "sources"):
        plan[key] = list(map(moved, plan[key]))
    for mutant in plan.get("mutants", ()):
        mutant["original"], mutant["path"] = mutant["path"], moved(mutant["path"])
    inside = [each for each in map(os.path.realpath, sys.path) if original.match(each)]
    candidates = [*(moved(each) for each in inside if "site-packages" not in each), os.path.abspath("src")]
    folders = [each for each in candidates if os.path.isdir(each) and os.path.realpath(each) == each]
    sys.path[:0] = folders
    if searched := [*folders, *filter(None, [os.environ.get("PYTHONPATH")])]:
        os.environ["PYTHONPATH"] = os.pathsep.join(searched)
    os.environ["PWD"] = here
