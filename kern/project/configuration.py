"""`[tool.kern]` in pyproject.toml, or kern.toml. Read from text, so that it can come from any commit."""

import math
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple

from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Outcome

SOURCES = ("proof", "test")
_WAIVABLE = ("N", "F", "B")
_UNMEASURED = [each.value for each in Outcome if each.verdict is Verdict.N]
PATTERN_KEYS = ("code", "contracts", "tests", "reports")
_SETTINGS = (
    *("exclude", "pytest", "sources", "requires", "no-generated-tests", "unconfined", "decorators"),
    *("python", "timeout", "memory", "strict", "compare"),
)
_TOML_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)


class ConfigurationError(Exception):
    """Lines and columns count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


@dataclass(frozen=True)
class NamedClaim:
    name: str
    code: tuple[str, ...]
    contracts: tuple[str, ...]
    tests: tuple[str, ...]
    reports: tuple[str, ...]
    requires: tuple[str, ...] | None


@dataclass(frozen=True)
class Waiver:
    claim: str
    reason: str
    verdicts: tuple[str, ...]


class Debt(NamedTuple):
    """An N in the baseline."""

    name: str  # Of a test, a function, a check-sat or a named claim.
    source: str
    outcome: str

    @property
    def cause(self) -> str:
        return f"{self.source} {self.outcome}"


@dataclass(frozen=True)
class Configuration:
    file: str = field(default="kern.toml", compare=False)
    text: str = field(default="", compare=False)
    exclude: tuple[str, ...] = ()
    pytest: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    requires: tuple[str, ...] = ("proof",)
    no_generated_tests: tuple[str, ...] = ()
    unconfined: bool = False
    python: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    memory: int = DEFAULT_MEMORY
    strict: bool = False
    decorators: bool = False
    compare: bool = True
    baseline: frozenset[Debt] | None = None  # None until `kern init` has written one.
    claims: tuple[NamedClaim, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    acknowledged: tuple[tuple[str, str], ...] = ()  # A name, and the reason.

    def acknowledgement(self, name: str) -> tuple[str, str] | None:
        """By its own name, or that of its file or of the test whose case it is. It takes no wildcard."""
        covering = (name, name.partition("[")[0], name.partition("::")[0])
        return next((each for each in self.acknowledged if each[0] in covering), None)

    def generates_for(self, function: str) -> bool:
        return not any(matches(each, function) for each in self.no_generated_tests)

    def required_by(self, named: NamedClaim, has_contracted_code: bool = True) -> set[str]:
        implied = {"proof"} if named.contracts else set()
        implied |= {"test"} if named.tests or named.reports else set()
        implied |= set(self.requires) if named.code and has_contracted_code else set()
        return set(named.requires or implied or {"test"})

    def waiver(self, claim: str, verdict: str) -> str | None:
        covering = (each for each in self.waivers if matches(each.claim, claim) and verdict in each.verdicts)
        return next((each.reason for each in covering), None)

    def holders_of(self, contract: str) -> list[NamedClaim]:
        return [c for c in self.claims if any(matches(each, contract) for each in (*c.code, *c.contracts))]

    def required_of(self, contract: str) -> set[str]:
        """By the claims that take up this contracted function or check-sat, or else by its own."""
        own = self.requires if "::" in contract else ("proof",)
        return {source for each in self.holders_of(contract) for source in self.required_by(each)} or set(own)

    def matching(self, pattern: str, names: Collection[str], what: str) -> list[str]:
        """Raises `ConfigurationError` if there is none."""
        if found := [name for name in names if matches(pattern, name)]:
            return found
        raise self.error(pattern, f"`{pattern}` matches no {what}{_suggestion(pattern, names)}")

    def error(self, word: str, message: str) -> ConfigurationError:
        return _at(self.text, word, message)


def matches(pattern: str, name: str) -> bool:
    """Only `*` is special, since brackets are part of tests' names. A name covers all that is inside it."""
    literal = pattern.removeprefix("./").removesuffix("/").replace("**/", "*").split("*")
    inside = r"((/|::|\[|:\d|#\d).*)?"
    return re.fullmatch(".*".join(map(re.escape, literal)) + inside, name, re.DOTALL) is not None


def read_configuration(text: str, is_pyproject: bool) -> Configuration | None:
    """None for a pyproject.toml that says nothing of kern. Raises `ConfigurationError`."""
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as problem:
        message, line, column = (
            each.groups() if (each := _TOML_PLACE.fullmatch(str(problem))) else (None,) * 3
        )
        last = text.rstrip("\n").count("\n") + 1
        raise ConfigurationError(message or str(problem), int(line or last), int(column or 1)) from None
    tools = document.get("tool")
    has_section = isinstance(tools, dict) and "kern" in tools
    if is_pyproject and not has_section:
        return None
    is_section = is_pyproject or (has_section and len(document) == 1)
    top = _Table(text, document["tool"]["kern"] if is_section else document, "kern")
    top.allow(*_SETTINGS, "baseline", "claims", "waivers", "acknowledged")
    claims = tuple(map(_claim, top.tables("claims", "name", "requires", *PATTERN_KEYS)))
    names = [each.name for each in claims]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise _at(text, repeated[0], f"two claims are named `{repeated[0]}`")
    return Configuration(
        text=text,
        exclude=top.words("exclude"),
        pytest=top.words("pytest"),
        sources=top.words("sources"),
        requires=top.choices("requires", SOURCES) or Configuration.requires,
        no_generated_tests=top.words("no-generated-tests"),
        unconfined=top.flag("unconfined"),
        python=top.optional_word("python"),
        timeout=top.number("timeout", DEFAULT_TIMEOUT, "a positive number of seconds"),
        memory=math.ceil(top.number("memory", DEFAULT_MEMORY, "a positive number of megabytes")),
        decorators=top.flag("decorators"),
        strict=top.flag("strict"),
        compare=top.flag("compare", True),
        baseline=top.debts("baseline"),
        claims=claims,
        waivers=tuple(
            Waiver(each.word("claim"), each.word("reason"), each.choices("verdicts", _WAIVABLE) or ("N",))
            for each in top.tables("waivers", "claim", "reason", "verdicts")
        ),
        acknowledged=tuple(
            (each.word("claim"), each.word("reason"))
            for each in top.tables("acknowledged", "claim", "reason")
        ),
    )


def _claim(table: "_Table") -> NamedClaim:
    name, patterns = table.word("name"), {key: table.words(key) for key in PATTERN_KEYS}
    if not any(patterns.values()):
        raise table.error(name, f"the claim `{name}` needs one of {', '.join(PATTERN_KEYS)}")
    return NamedClaim(name, requires=table.choices("requires", SOURCES), **patterns)


class _Table:
    def __init__(self, text: str, content: Any, name: str, start: int = 0) -> None:
        if not isinstance(content, dict):
            raise _at(text, name, f"`{name}` must be a table")
        self._text, self._content, self._name, self._start = text, content, name, start

    def error(self, word: str, message: str) -> ConfigurationError:
        return _at(self._text, word, message, self._start)

    def allow(self, *keys: str) -> "_Table":
        for key in self._content:
            if key not in keys:
                hint = _suggestion(key, keys) or f"; the keys here are {', '.join(keys)}"
                raise self.error(key, f"unknown key `{key}`{hint}")
        return self

    def word(self, key: str) -> str:
        value = self._content.get(key)
        if not isinstance(value, str) or not value.strip():
            place = self._name if value is None else key
            raise self.error(place, f"each of `{self._name}` needs a `{key}`, as text")
        return value

    def optional_word(self, key: str) -> str | None:
        if key in self._content and not (isinstance(self._content[key], str) and self._content[key].strip()):
            raise self.error(key, f"`{key}` must be a string that is not empty")
        return self.word(key) if key in self._content else None

    def number(self, key: str, default: float, what: str) -> float:
        if type(value := self._content.get(key, default)) not in (int, float) or not 0 < value < math.inf:
            raise self.error(key, f"`{key}` must be {what}, with no quotes")
        return float(value)

    def debts(self, key: str) -> frozenset[Debt] | None:
        if key not in self._content:
            return None
        found = set()
        for name, causes in _Table(self._text, self._content[key], key)._content.items():
            for cause in causes.split(",") if isinstance(causes, str) else [""]:
                match cause.split():
                    case [source, outcome] if source in SOURCES and outcome in _UNMEASURED:
                        found.add(Debt(name, source, outcome))
                    case _:
                        form = '"NAME" = "test vacuous", with `test` or `proof` and an outcome that is N'
                        raise self.error(name, f"an entry of the baseline is written {form}")
        return frozenset(found)

    def words(self, key: str) -> tuple[str, ...]:
        value = self._content.get(key, [])
        listed = [value] if isinstance(value, str) else value
        if not isinstance(listed, list) or not all(isinstance(each, str) and each for each in listed):
            raise self.error(key, f"`{key}` must be a list of strings, none of them empty")
        return tuple(listed)

    def flag(self, key: str, default: bool = False) -> bool:
        if not isinstance(value := self._content.get(key, default), bool):
            raise self.error(key, f"`{key}` must be true or false, with no quotes")
        return value

    def choices(self, key: str, allowed: tuple[str, ...]) -> tuple[str, ...] | None:
        chosen = self.words(key)
        if key in self._content and not (chosen and set(chosen) <= set(allowed)):
            raise self.error(key, f"`{key}` takes one or more of {', '.join(allowed)}")
        return chosen or None

    def tables(self, key: str, *keys: str) -> list["_Table"]:
        listed = self._content.get(key, [])
        if not isinstance(listed, list):
            raise self.error(key, f"`{key}` is a list of tables; write its heading in double brackets")
        headings = re.finditer(rf"^[ \t]*\[\[\s*(tool\.kern\.)?{key}\s*\]\]", self._text, re.MULTILINE)
        starts = [each.start() for each in headings] + [0] * len(listed)
        return [
            _Table(self._text, each, key, at).allow(*keys) for each, at in zip(listed, starts, strict=False)
        ]


def _suggestion(word: str, known: Collection[str]) -> str:
    return "".join(f"; did you mean `{each}`?" for each in get_close_matches(word, list(known), n=1))


def _at(text: str, word: str, message: str, start: int = 0) -> ConfigurationError:
    """tomllib keeps no positions, so this finds the word itself: in kern's section, outside comments."""
    section = re.search(r"^[ \t]*\[+\s*tool\.kern\b", text, re.MULTILINE)
    start = start or (section.start() if section else 0)
    whole = re.compile(rf"^[^#\n]*?(?<![\w/-])({re.escape(word)})(?![\w/-])", re.MULTILINE)
    place = found.start(1) if (found := whole.search(text, start)) else start
    return ConfigurationError(message, text.count("\n", 0, place) + 1, place - text.rfind("\n", 0, place))
