"""A difference as a test, which is run on both versions before it is offered."""

from __future__ import annotations

import ast
import re
import zlib
from collections.abc import Iterator

from ....python.conditions import names_in
from ...protocol.differences import Subject, Trial
from .contrast import EXCEPTION, OUTPUT, SIGNATURE, Gap
from .expressions import inlined, is_reused, statements
from .observing import Observation
from .pictures import ITERATOR, MOST_ITEMS
from .versions import Versions

_SECONDS, _LONGEST_LITERAL = 5.0, 2_000
_STANDARD = {"pytest", "io", "contextlib", "itertools"}


def regression_test(
    subject: Subject, trial: Trial, gap: Gap, new: Observation, versions: Versions
) -> str | None:
    return next((each for each in _tests(subject, trial, gap, new, versions) if _tells(each, versions)), None)


def _tells(test: str, versions: Versions) -> bool:
    """Whether it passes on the new code and fails on the old."""
    versions.restart()
    outcomes = [side.ask("passes", test, _SECONDS) for side in (versions.old, versions.new)]
    return outcomes == [False, True] and not versions.refusal()


def _tests(subject: Subject, trial: Trial, gap: Gap, new: Observation, versions: Versions) -> Iterator[str]:
    """The most readable first."""
    module = subject.new.module
    needed = names_in(ast.parse(gap.subject))
    is_entangled = is_reused(trial) or any(":=" in text for text in trial.values.values())
    named = {
        name: text for name, text in trial.values.items() if is_entangled or name in needed or len(text) > 60
    }
    setup = [line for name, text in named.items() for line in statements(name, text)]
    call = inlined(trial.new, {name: text for name, text in trial.values.items() if name not in named})
    name = "_".join(re.findall(r"[^\W_]+", subject.new.name)).lower()
    name += f"_as_changed_{zlib.crc32(ascii((module, call, setup, gap)).encode()) % 0x10000:04x}"
    # Earlier tests may have changed a global.
    resets = [
        f"{each} = {new.before.shown(new.before.roots[each])}"
        for each in trial.watched
        if gap.subject.startswith(each) and each in new.before.roots
    ]
    drafts = [[*first, *each] for first in (resets, [])[not resets :] for each in _checks(call, gap, new)]
    for checks in drafts if all(map(str.isidentifier, module.split("."))) else ():
        body = "".join(f"    {line}\n" for line in (*setup, *checks))
        try:
            tree = ast.parse(test := f"def test_{name}():\n{body}")
        except SyntaxError:  # A value that is not shown as code.
            continue
        names = [each for each in ast.walk(tree) if isinstance(each, ast.Name)]
        free = {each.id for each in names} - {each.id for each in names if isinstance(each.ctx, ast.Store)}
        imports = {"call": "unittest.mock:call"} if ".mock_calls" in gap.subject else {}
        origins = versions.new.ask("origins", module, {**imports, **trial.imports}, sorted(free - _STANDARD))
        yield _import_lines([*(origins or ()), *((each, "", each) for each in free & _STANDARD)]) + test


def _checks(call: str, gap: Gap, new: Observation) -> Iterator[list[str]]:
    raising = [f"with pytest.raises({new.reason}):", f"    {call}"]
    if gap.kind == OUTPUT:
        making = raising if new.reason else [call]
        capturing = f"with contextlib.redirect_{gap.subject}(io.StringIO()) as printed:"
        yield [capturing, *(f"    {each}" for each in making), f"assert printed.getvalue() == {gap.after}"]
    elif gap.kind in (EXCEPTION, SIGNATURE) and new.reason:
        yield raising
        caught = ["with pytest.raises(BaseException) as caught:", f"    {call}"]
        yield [*caught, f"assert caught.type.__name__ == {new.reason.rpartition('.')[2]!r}"]
    elif gap.subject == "result":
        yield from _assertions(call, gap.after)
    else:
        making = raising if new.reason else [f"result = {call}" if "result" in gap.subject else call]
        yield from ([*making, *each] for each in _assertions(gap.subject, gap.after))


def _assertions(subject: str, shown: str) -> Iterator[list[str]]:
    if shown in ("True", "False") and (" is " in subject or subject.startswith("hasattr(")):
        yield [f"assert {subject}" if shown == "True" else f"assert not ({subject})"]
    if shown in ("None", "True", "False"):
        yield [f"assert {subject} is {shown}"]
    if shown.startswith(f"{ITERATOR}("):
        items = shown[len(ITERATOR) + 1 : -1]
        if raised := re.search(r"raises ([\w.]+)\]$", items):
            yield [f"items = {subject}", f"with pytest.raises({raised[1]}):", "    list(items)"]
        yield from _assertions(
            f"list(itertools.islice({subject}, {MOST_ITEMS}))"
            if items.count(",") >= MOST_ITEMS - 1
            else f"list({subject})",
            items,
        )
        yield [f"items = {subject}", "assert iter(items) is items"]
    if len(shown) <= _LONGEST_LITERAL:
        yield [f"assert {subject} == {shown}"]
        yield [f"assert repr({subject}) == {shown!r}"]
    if kind := re.match(r"(?:some |<)?([\w.]+)", shown):
        yield [f"assert type({subject}).__name__ == {kind[1].rpartition('.')[2]!r}"]
    with_length = re.fullmatch(r"[\[({].*", shown) and _length(shown)
    yield from [[f"assert len({subject}) == {with_length}"]] if with_length else []


def _length(shown: str) -> int | None:
    try:
        node = ast.parse(shown, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        return None
    return len(getattr(node, "elts", None) or getattr(node, "keys", ()))


def _import_lines(origins: list[tuple[str, str, str]]) -> str:
    plain, named = list[str](), dict[str, list[str]]()
    for module, original, name in sorted(origins):
        if original:
            named.setdefault(module, []).append(name if original == name else f"{original} as {name}")
        else:
            plain.append(f"import {module}" if module == name else f"import {module} as {name}")
    lines = [*plain, *(f"from {module} import {', '.join(names)}" for module, names in named.items())]
    return "\n".join(lines) + "\n\n\n"
