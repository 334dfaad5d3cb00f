"""The entries of a certificate, none of which is checked yet."""

from contextlib import suppress
from typing import Any

from kern.checker.certificate import TRANSLATOR, read_with_translator
from kern.checker.rejection import Rejected, require
from kern.checking.protocol import HINTS
from kern.codec import Malformed, reader
from kern.python.hints import Hint


class Stored:
    def __init__(self, certificate: str | None) -> None:
        self._claims: list[Any] = []
        self._refusal = "there is none"
        self.translator = TRANSLATOR
        try:
            if certificate is not None:
                (self._claims, self.translator), self._refusal = read_with_translator(certificate), ""
        except Rejected as problem:
            self._refusal = str(problem)

    def entries(self, claim: int, claims: int) -> dict[str, Any]:
        """Of one claim in a contract that has `claims`. Raises `Rejected`."""
        require(not self._refusal, self._refusal)
        require(len(self._claims) == claims, f"it covers {len(self._claims)} claims, not {claims}")
        return as_entry(self._claims[claim])

    def hints(self, claim: int, claims: int) -> tuple[Hint, ...]:
        with suppress(Rejected, Malformed):
            found: tuple[Hint, ...] = reader(tuple[Hint, ...])(self.entries(claim, claims).get(HINTS))
            return found
        return ()


def as_entry(data: object) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise Rejected("it holds nothing for this claim")
    return data
