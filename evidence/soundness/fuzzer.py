"""One run of atheris: python -m evidence.soundness.fuzzer READER FOLDER [libFuzzer's arguments]

It goes on after a fault, and keeps the shortest input for each in FOLDER.
"""

import json
import re
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from random import Random

import atheris

READER, FOLDER = sys.argv[1], Path(sys.argv[2])
# Tracing a package takes seconds to set up, so each reader has only its own traced.
_BUNDLES = "bundle.archive bundle.format verdict"
_TRACED = {"smt2": "smtlib logic", "py": "python", "certificate": "checker logic", "xml": "testing"}

_PREFIXES = tuple(f"kern.{name}" for name in _TRACED.get(READER, _BUNDLES).split())
_ROOT = Path(__file__).parents[2]
_MODULES = [".".join(path.relative_to(_ROOT).with_suffix("").parts) for path in _ROOT.glob("kern/**/*.py")]

with atheris.instrument_imports(["kern"], [name for name in _MODULES if not name.startswith(_PREFIXES)]):
    from evidence.generators.damage import garble, mutate
    from evidence.soundness.readers import SEPARATOR, fault

_TOKEN = re.compile(rb'"[^"\n]*"|[\w.#@:<=>+*/-]+|\s+|.', re.DOTALL)
_EDGES = (
    b"0 1 -1 65536 65537 4294967296 99999999999999999999 0.0 1e999 #x0 () [] None _ par as \xff \x00".split()
)
_SEEDS = [path.read_bytes() for path in sorted((FOLDER / "corpus").iterdir())]
_shortest: dict[str, int] = {}


def _try(data: bytes) -> None:
    if (cause := fault(READER, data)) and len(data) < _shortest.get(cause, sys.maxsize):
        _shortest[cause] = len(data)
        (FOLDER / f"fault-{sha256(cause.encode()).hexdigest()}").write_bytes(data)


def _span(random: Random, tokens: list[bytes]) -> slice:
    """A word, or a group in brackets."""
    words = [place for place, token in enumerate(tokens) if token not in b")]" and not token.isspace()]
    start, depth = random.choice(words or [0]), 0
    for end, token in enumerate(tokens[start:], start + 1):
        depth += (token in (b"(", b"[")) - (token in (b")", b"]"))
        if depth <= 0:
            return slice(start, end)
    return slice(start, start + 1)


def _spliced(random: Random, data: bytes) -> bytes:
    """Changes by whole words, groups and lines get past the lexer, where most changes of bytes stop."""
    donor = random.choice([data, data, random.choice(_SEEDS)])
    if random.random() < 0.25 and donor:
        lines = data.splitlines(keepends=True)
        place = random.randint(0, len(lines))
        lines[place : place + random.randrange(2)] = random.choices(
            donor.splitlines(True), k=random.randrange(2)
        )
        return b"".join(lines)
    tokens, given = _TOKEN.findall(data), _TOKEN.findall(donor)
    span, other = _span(random, tokens), given[_span(random, given)]
    tokens[span] = random.choice(
        [other, other, other, [], [*tokens[span], b" ", *other], [random.choice(_EDGES)]]
    )
    return b"".join(tokens)


def _forged(random: Random, data: bytes) -> bytes:
    contract, _, certificate = data.partition(SEPARATOR)
    with suppress(
        ValueError, LookupError, TypeError, AttributeError, RecursionError
    ):  # It is too broken already.
        stored = json.loads(certificate)
        answer = random.choice(stored["claims"])["answer"]
        part = random.choice(list(answer))
        answer[part] = random.choice([garble, mutate] if part == "proof" else [garble])(random, answer[part])
        return contract + SEPARATOR + json.dumps(stored).encode()
    return _spliced(random, data)


def _mutate(data: bytes, most: int, seed: int) -> bytes:
    random = Random(seed)
    if random.random() < 0.15 or READER == "zip":
        return atheris.Mutate(data, most)
    return (_forged if READER == "certificate" and random.random() < 0.7 else _spliced)(random, data)[:most]


atheris.Setup([sys.argv[0], str(FOLDER / "corpus"), *sys.argv[3:]], _try, custom_mutator=_mutate)
atheris.Fuzz()
