"""Adding a baseline to a configuration, and taking entries out. Every other byte of the file stays.

Lines are added and removed as text, since TOML writers move comments and tables. The result is then parsed,
and refused unless it means exactly what was intended.
"""

import math
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kern.project.configuration import Debt
from kern.project.errors import UsageError
from kern.project.outputs import write_whole

Setting = str | bool | float | tuple[str, ...]

_BOM = "\ufeff"
_ABOUT = (
    "# What was N when `kern init` first ran. It does not block. Running that again removes what is fixed."
)
_KERN_HEADING = re.compile(r"""^[ \t]*\[\s*["']?tool["']?\s*\.\s*["']?kern["']?\s*\].*\n""", re.MULTILINE)
_BASELINE_HEADING = re.compile(r"""^[ \t]*\[(.*\.)?\s*["']?baseline["']?\s*\]""", re.MULTILINE)


class ConfigurationFile:
    """It need not exist. The methods raise `UsageError`."""

    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, _read(path)
        self._text = self._saved.removeprefix(_BOM)
        self._newline = "\r\n" if self._text.partition("\n")[0].endswith("\r") else "\n"
        try:
            document = _parsed(self._text)
        except tomllib.TOMLDecodeError as problem:  # Such as lines that end in a bare carriage return.
            raise UsageError(f"{path}: {problem}") from None
        self._is_section = path.name.endswith("pyproject.toml") or document.keys() == {"tool"}

    def _table(self, document: dict[str, Any]) -> dict[str, Any]:
        return document.setdefault("tool", {}).setdefault("kern", {}) if self._is_section else document

    def with_baseline(self, debts: Collection[Debt], settings: Mapping[str, Setting]) -> str:
        """The text of a file that has no baseline yet, with one and with these settings."""
        expected, text = _parsed(self._text), self._text
        table, added = self._table(expected), []
        for key, value in settings.items():
            plain = list(value) if isinstance(value, tuple) else value
            if key not in table:
                added.append(f"{key} = {_value(value)}")
            if table.setdefault(key, plain) != plain:
                raise UsageError(
                    f"{self._path.name} already sets `{key}`; change it there, and leave it out here"
                )
        table["baseline"] = entries = _entries(debts)
        text += "" if text.endswith("\n") or not text else self._newline
        if not self._is_section:
            text = self._lines(*added, "") + text if added and text else self._lines(*added) + text
        elif heading := _KERN_HEADING.search(text):
            text = text[: heading.end()] + self._lines(*added) + text[heading.end() :]
        elif added:
            text += self._lines("", "[tool.kern]", *added)
        title = "[tool.kern.baseline]" if self._is_section else "[baseline]"
        lines = (f"{_value(name)} = {_value(causes)}" for name, causes in entries.items())
        return self._checked(text + self._lines(*([""] if text else []), _ABOUT, title, *lines), expected)

    def with_fewer(self, debts: Collection[Debt], removed: Collection[Debt]) -> str:
        """The text of a file whose baseline has `debts`, without those `removed`."""
        expected, left = _parsed(self._text), _entries(set(debts).difference(removed))
        table, names = self._table(expected)["baseline"], {each.name for each in removed}

        def edited(line: str) -> str:
            with suppress(ValueError):  # As TOML's errors are, and that of a line with no key.
                [(name, causes)] = tomllib.loads(line).items()
                if name in names and table.get(name) == causes:
                    before, _, after = line.rpartition(causes)
                    return before + left[name] + after if name in left else ""
            return line

        start = heading.end() if (heading := _BASELINE_HEADING.search(self._text)) else len(self._text)
        text = self._text[:start] + "".join(map(edited, re.split(r"(?<=\n)", self._text[start:])))
        kept = {name: causes for name, causes in table.items() if name not in names}
        self._table(expected)["baseline"] = kept | {name: left[name] for name in names & left.keys()}
        return self._checked(text, expected)

    def _lines(self, *lines: str) -> str:
        return "".join(each + self._newline for each in lines)

    def _checked(self, text: str, expected: dict[str, Any]) -> str:
        with suppress(tomllib.TOMLDecodeError):
            if _parsed(text) == expected:
                return text
        title = "[tool.kern]" if self._is_section else "[baseline]"
        raise UsageError(
            f"{self._path.name} was left as it is: kern edits a table only if it stands under a heading, "
            f"such as {title}, with each key on a line of its own"
        )

    def require_writable(self) -> None:
        real = Path(os.path.realpath(self._path))
        if not all(os.access(each, os.W_OK) for each in (real, real.parent) if each.exists()):
            raise UsageError(f"{self._path}: cannot write a file there")

    def save(self, text: str) -> None:
        if _read(self._path) != self._saved:
            raise UsageError(f"{self._path.name} changed during the run, and was left as it is; run again")
        try:
            write_whole(self._path, (_BOM if self._saved.startswith(_BOM) else "") + text)
        except OSError as problem:
            raise UsageError(f"{self._path}: {problem.strerror}") from None


def _parsed(text: str) -> dict[str, Any]:
    """As TOML, but with a `nan` that equals itself."""
    return tomllib.loads(text, parse_float=lambda each: math.nan if "nan" in each else float(each))


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except OSError as problem:
        raise UsageError(f"{path}: {problem.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: TOML must be UTF-8; save it as that") from None


def _entries(debts: Collection[Debt]) -> dict[str, str]:
    causes = defaultdict(list)
    for each in sorted(debts):
        causes[each.name].append(each.cause)
    return {name: ", ".join(each) for name, each in causes.items()}


def _value(value: Setting) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return str(value).lower().removesuffix(".0")
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in escaped) + '"'
