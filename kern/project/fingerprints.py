"""Digests that are equal when the code is the same: comments and layout do not count."""

import ast
import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from kern.project.tree import Tree

ALL_CODE = "*"  # Stands for every Python file, for a test that starts another process.
_INI_SETTINGS = ("pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini", ".coveragerc")
_TOML_SETTINGS = ("pyproject.toml", "pytest.toml", ".pytest.toml")
_SMT_TOKEN = re.compile(rb'(?:"[^"]*")+|\|[^|]*\||;[^\r\n]*|[()]|[^\s()";|]+')


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:32]


def smt_tokens(data: bytes) -> list[bytes]:
    return [each for each in _SMT_TOKEN.findall(data.removeprefix(b"\xef\xbb\xbf")) if each[:1] != b";"]


class Fingerprints:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.of_file = cache(self._of_file)
        self.of_files = cache(self._of_files)
        self.changed_at = cache(self._changed_at)

    def _of_files(self, files: Iterable[str]) -> str:
        return digest({file: self.of_file(file) for file in sorted(files)})

    def _of_file(self, file: str) -> str:
        if file == ALL_CODE:
            return self._of_files(self._tree.python_files)
        path = self._tree.root / file
        with suppress(OSError, ValueError, RecursionError, AttributeError):
            if path.is_dir():
                return digest(sorted(each for each in os.listdir(path) if not each.startswith((".", "__"))))
            if file.endswith(".py") and (syntax := self._tree.syntax(file)):
                return digest(ast.dump(syntax))
            if file.endswith(".smt2"):
                return digest(smt_tokens(path.read_bytes()))
            if path.name in _INI_SETTINGS:
                lines = (each.rstrip() for each in path.read_text("utf-8-sig").splitlines())
                return digest([each for each in lines if each and each.lstrip()[0] not in "#;"])
            if path.name in _TOML_SETTINGS:  # A waiver is no change to the code.
                settings = tomllib.loads(path.read_text("utf-8-sig"))
                tools = {name: each for name, each in settings.pop("tool", {}).items() if name != "kern"}
                return digest(settings, tools)
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as stream:
                    return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
        return "absent"

    def _changed_at(self, file: str) -> float:
        try:
            return os.stat(self._tree.root / file).st_ctime
        except OSError:
            return 0.0
