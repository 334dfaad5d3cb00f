"""The stored form of proofs that functions behave as their old versions did."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from kern.checker.certificate import TRANSLATOR, read_json, read_with_translator, write_certificate
from kern.checker.rejection import Rejected, require
from kern.checking.versions import Route, Versions
from kern.codec import Malformed, Message, encode, reader

_KEY, VERSION = "comparison", 1  # Beside the version of a certificate, and that of its translator.


class Stored(Message):
    versions: Versions
    route: Route
    proofs: list[Any]  # One for each obligation.


class Entry(NamedTuple):
    """What a run keeps of a proof."""

    stored: Stored
    roots: tuple[str, str]
    files: tuple[Mapping[str, str], Mapping[str, str]]  # Of each revision: those that mattered, by path.


def claim_name(versions: Versions) -> str:
    return f"{versions.new.path}::{versions.new.name}"


def write_comparisons(entries: list[Entry]) -> str:
    text = write_certificate([{"same": encode(each.stored)} for each in entries], is_python=True)
    return text.replace('"claims"', f'"{_KEY}": {VERSION}, "claims"', 1)


def read_comparisons(text: str) -> tuple[dict[str, Stored], bool]:
    """By claim, none of them checked, and whether an earlier translator made them. Raises `Rejected`."""
    claims, translator = read_with_translator(text)
    version = read_json(text).get(_KEY)
    require(version is not None, "it is a contract's, and not that of a comparison")
    require(json.dumps(version) == str(VERSION), f"it is not of version {VERSION}; a newer kern may read it")
    try:
        stored = [each["same"] for each in reader(list[dict[str, Stored]])(claims)]
    except (Malformed, KeyError) as problem:
        raise Rejected(f"an entry is malformed: {problem}") from None
    return {claim_name(each.versions): each for each in stored}, translator < TRANSLATOR
