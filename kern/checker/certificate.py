"""The stored form of a contract's proofs and counterexamples."""

import json
from typing import Any

from kern.checker.rejection import Rejected, require

_FORMAT, VERSION = "kern-certificate", 1
# Of `kern.python`. Raise it when the obligations of any function change: stored proofs are of the old ones.
TRANSLATOR = 3
FIRST_TRANSLATOR = 1  # Its certificates name none.


def write_certificate(entries: list[dict[str, str]], is_python: bool = False) -> str:
    """For each check-sat, the JSON text of its "answer" and of a model of its "assumptions", if found."""
    claims = ",\n".join(
        "{" + ", ".join(f'"{part}": {text}' for part, text in e.items()) + "}" for e in entries
    )
    translator = f'"translator": {TRANSLATOR}, ' if is_python else ""
    return f'{{"format": "{_FORMAT}", "version": {VERSION}, {translator}"claims": [\n{claims}\n]}}\n'


def read_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as problem:
        raise Rejected(
            f"it is cut short or is not JSON, at line {problem.lineno}, column {problem.colno}"
        ) from None
    except (RecursionError, ValueError):
        raise Rejected("it holds a list too deep or a number too long for any certificate") from None


def read_certificate(text: str) -> list[Any]:
    """The entries, which are not yet checked in any way."""
    return read_with_translator(text)[0]


def read_with_translator(text: str) -> tuple[list[Any], int]:
    """The entries, and the version of the translator that made them if they are for Python functions."""
    data = read_json(text)
    require(isinstance(data, dict) and data.get("format") == _FORMAT, "it is not a kern certificate")
    version = data.get("version")
    require(
        type(version) is int and version == VERSION,
        f"it is not of version {VERSION}; a newer kern may read it",
    )
    require(isinstance(data.get("claims"), list), "it has no list of claims")
    translator = data.get("translator", FIRST_TRANSLATOR)
    require(
        type(translator) is int and FIRST_TRANSLATOR <= translator <= TRANSLATOR,
        f"its Python translator is not version {TRANSLATOR} or earlier; a newer kern may read it",
    )
    return list(data["claims"]), translator
