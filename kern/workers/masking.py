"""Keeping the values of secret-looking environment variables out of what kern shows and stores."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|(TOKEN|KEY)(?![A-Z])|_PWD?(?![A-Z])"
    r"|(?<![A-Z])(PASS|AUTH|AUTHORIZATION|PAT|JWT|BEARER|COOKIE|SALT|(API|ACCESS)_?(KEYS|TOKENS))(?![A-Z])"
)
# These say where a secret is, or how it is used.
_SETTING_NAME = re.compile(r"_(FILE|PATH|DIR|SOCK|HOST|ENDPOINT|USER|USERNAME|NAME|TYPE|METHOD|MODE)$")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_OTHER_CREDENTIAL = re.compile(
    r"://([^\s/:@]{20,})@|(?:password|pwd|secret|token|api_?key|accountkey|sig)=([^\s&;]+)", re.IGNORECASE
)
_COMMON = re.compile(
    r"\d{,7}|password|secret|postgres(ql)?|changeme|default|example|testing|(dis|en)abled|required|optional"
    r"|localhost|development|production|python|pytest|bearer|unused|undefined",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[\W_]*[A-Za-z][a-z]*[\W_]*|[\W_]+")
_TOKEN = re.compile(r"(?=[a-zA-Z]*\d)[a-zA-Z\d]{14,}")
_SHORTEST = 6
# A run of a secret's characters is masked from this length, and from `_LONG` even if it reads as a word.
_PIECE, _LONG = 8, 14
_SHORTEST_AT_A_CUT = 4

Span = tuple[int, int, str]  # Its start, its end and the variable.


def mask(text: str) -> str:
    """With the secrets of kern's own environment, which the project's code inherits."""
    return masker().mask(text) if text else text


def mask_parameters(test: str) -> str:
    return masker().mask_parameters(test)


def masker(more: Mapping[str, str] | None = None) -> "Masker":
    return _masker((*os.environ.items(), *(more or {}).items()))


@lru_cache(maxsize=4)
def _masker(variables: tuple[tuple[str, str], ...]) -> "Masker":
    return Masker(variables)


class Masker:
    """It also finds parts of a secret, since pytest shortens values and diffs them line by line."""

    def __init__(self, variables: tuple[tuple[str, str], ...]) -> None:
        self._forms = {
            form: name
            for name, value in sorted(variables)
            for secret in _secrets(name, value)
            for form in _spellings(secret)
        }
        self._pieces = {
            form[start : start + _PIECE]: name
            for form, name in self._forms.items()
            for start in range(len(form) - _PIECE + 1)
        }
        # Within its URL, even a short or common password can be told from other text.
        self._in_urls = {each: name for name, value in variables for each in _URL_PASSWORD.findall(value)}

    def mask(self, text: str) -> str:
        kept, position = [], 0
        for start, end, name in sorted([*self._whole(text), *self._parts(text), *self._at_cuts(text)]):
            if start >= position:
                kept += [text[position:start], f"<masked {name}>"]
            position = max(position, end)
        return "".join(kept) + text[position:]

    def mask_parameters(self, test: str) -> str:
        """The rest of a test's name must still match its file, so there only a clear token is masked."""
        file, separator, rest = test.partition("::")
        function, bracket, parameters = rest.partition("[")
        function = _TOKEN.sub(lambda found: self.mask(found[0]), function)
        return file + separator + function + bracket + self.mask(parameters)

    def _whole(self, text: str) -> Iterator[Span]:
        for form, name in self._forms.items():
            if form in text:
                is_word = form.isalpha() and len(form) < _LONG
                pattern = rf"(?:(?<=\\[nrt])|\b){form}\b" if is_word else re.escape(form)
                yield from ((*found.span(), name) for found in re.finditer(pattern, text))
        for found in _URL_PASSWORD.finditer(text):
            if found[1] in self._in_urls:
                yield *found.span(1), self._in_urls[found[1]]

    def _parts(self, text: str) -> Iterator[Span]:
        pieces, end = self._pieces, 0
        for start in [at for at in range(len(text) if pieces else 0) if text[at : at + _PIECE] in pieces]:
            if start + _PIECE > end:
                end = start + _PIECE
                while end < len(text) and text[end + 1 - _PIECE : end + 1] in pieces:
                    end += 1
                if end - start >= _LONG or not _PLAIN_WORD.fullmatch(text, start, end):
                    yield start, end, pieces[text[start : start + _PIECE]]

    def _at_cuts(self, text: str) -> Iterator[Span]:
        for cut in re.finditer(r"\.{3,}", text):
            before, after = cut.span()
            for form, name in self._forms.items():
                for size in range(_SHORTEST_AT_A_CUT, min(len(form), _LONG)):
                    if text.endswith(form[:size], 0, before):
                        yield before - size, before, name
                    if text.startswith(form[-size:], after):
                        yield after, after + size, name


def _secrets(name: str, value: str) -> set[str]:
    found = {*_URL_PASSWORD.findall(value), *map("".join, _OTHER_CREDENTIAL.findall(value))}
    found |= set(map(unquote, found))
    name, value = name.upper(), value.strip()
    is_address = name.endswith(("_URL", "_URI")) and not re.search("SECRET|WEBHOOK", name)
    is_path = os.path.isabs(value) and os.path.exists(value)
    if _SECRET_NAME.search(name) and not (_SETTING_NAME.search(name) or is_address or is_path):
        found.add(value)
    return {each for each in found if len(each) >= _SHORTEST and not _COMMON.fullmatch(each)}


def _spellings(secret: str) -> set[str]:
    data = os.fsencode(secret)
    escaped = {repr(secret)[1:-1], ascii(secret)[1:-1], json.dumps(secret)[1:-1], repr(data)[2:-1]}
    escaped |= {secret.replace("'", quoted) for quoted in ("\\'", "'\"'\"'")}
    escaped |= {repr(each)[1:-1] for each in escaped}  # As in the repr of a message that holds a repr.
    # In Base64, as in an Authorization header, its spelling depends on how much comes before it.
    encoded = {b64encode(data[skip:][: (len(data) - skip) // 3 * 3]).decode() for skip in range(3)}
    long_enough = {each for each in encoded if len(each) >= _PIECE}
    return {secret, quote(data), quote(data, safe=""), quote_plus(data), *escaped, *long_enough}
