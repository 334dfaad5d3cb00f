"""Finds the checks by reading the Makefile and the shell scripts that it runs.

Whatever is not known to be mere set-up is a check, so that a new one cannot be overlooked.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_PREPARES = re.compile(
    r"""( set|source|cd|trap|mkdir|cp|mv|rm|tar|cat|echo|printf|export|say|for|done
        | git\ .*\b(init|add|commit) | git\ diff$
        | \S+\ -m\ venv | \S*pip\ uninstall | make\ (--silent\ )?install
        ) (\ [^&|]*)?
      | (\[\[.*\]\]\ (&&|\|\|)\ )? \w+\+?=( "?\$?\(.*\)\S* | "[^"]*" | \S* )
      | \w+\(\)\ \{.*  # A function is judged where it is called.
    """,
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"""^[ \t]*(?P<text>
        \w+\(\)\ \{\n(?s:.*?)\n\}$
      | [^#\s].*<<-?'?(?P<end>\w+)'?.*\n(?s:.*?)^\s*(?P=end)$
      | [^#\s](.*\\\n)*.*
    )""",
    re.MULTILINE | re.VERBOSE,
)


class Command(NamedTuple):
    file: str
    lines: range
    text: str  # On one line.

    def __str__(self) -> str:
        return f"{self.file}:{self.lines.start}: {self.text}"


def commands(root: Path, file: str) -> Iterator[Command]:
    source = (root / file).read_text(encoding="utf-8")
    for found in _COMMAND.finditer(source):
        first = source.count("\n", 0, found.start()) + 1
        lines = range(first, first + found["text"].count("\n") + 1)
        yield Command(file, lines, " ".join(found["text"].replace("\\\n", " ").split()))


def recipes(root: Path) -> dict[str, list[Command]]:
    """The commands of each target of the Makefile that has any."""
    lines = (root / "Makefile").read_text(encoding="utf-8").splitlines()
    found, target = dict[str, list[Command]](), ""
    for command in commands(root, "Makefile"):
        if lines[command.lines.start - 1].startswith("\t"):
            found.setdefault(target, []).append(command)
        elif rule := re.match(r"([^:=]+):(?!=)", command.text):
            target = rule[1]
            if ";" in command.text:
                found.setdefault(target, []).append(command)
    return found


def scripts(root: Path, command: Command) -> list[str]:
    """The project's shell scripts that a command names."""
    paths = [root / word for word in command.text.lstrip("@").split() if not word.startswith("/")]
    return [
        str(path.relative_to(root))
        for path in paths
        if path.is_file() and re.match(rb"#!.*sh\b", path.read_bytes())
    ]


def script_checks(root: Path, script: str) -> list[Command]:
    return [command for command in commands(root, script) if not _PREPARES.fullmatch(command.text)]


def checks(root: Path, among: list[Command]) -> Iterator[Command]:
    """A command that runs a script stands for the checks inside it."""
    for command in among:
        inside = [each for script in scripts(root, command) for each in script_checks(root, script)]
        yield from checks(root, inside) if inside else [command]
