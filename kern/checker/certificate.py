"""The stored form of a contract's proofs and counterexamples."""

import json
from typing import Any

from kern.checker.rejection import Rejected, require

_FORMAT, VERSION = "kern-certificate", 1


def write_certificate(entries: list[dict[str, str]]) -> str:
    """For each check-sat, the JSON text of its "answer" and of a model of its "assumptions", if found."""
    claims = ",\n".join(
        "{" + ", ".join(f'"{part}": {text}' for part, text in e.items()) + "}" for e in entries
    )
    return f'{{"format": "{_FORMAT}", "version": {VERSION}, "claims": [\n{claims}\n]}}\n'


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
    data = read_json(text)
    require(isinstance(data, dict) and data.get("format") == _FORMAT, "it is not a kern certificate")
    version = data.get("version")
    require(
        type(version) is int and version == VERSION,
        f"it is not of version {VERSION}; a newer kern may read it",
    )
    require(isinstance(data.get("claims"), list), "it has no list of claims")
    return list(data["claims"])
