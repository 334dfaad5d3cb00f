"""The files that may use some name, found in their text, so that only those need be parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from kern.project.tree import Tree

_IMPORT = re.compile(r"\b(?:from\s+([\w.]+)\s+)?import\b\s*(\([^)]*\)|(?:\\\r?\n|.)*)")
_WORD = re.compile(r"\w+")


class Importers:
    """The `files`, and those that may import one of them, however indirectly."""

    def __init__(self, tree: Tree, files: Iterable[str], among: Iterable[str]) -> None:
        texts, importing = dict[str, str](), defaultdict(list)
        for file in among:
            with suppress(OSError):
                if (tree.root / file).is_file():
                    texts[file] = (tree.root / file).read_text("utf-8", errors="replace")
            for source, names in _IMPORT.findall(texts.get(file, "")):
                packages = PurePosixPath(file).parent.parts if source.endswith(".") else ()
                for word in (*_WORD.findall(f"{source} {names}"), *packages):
                    importing[word].append(file)
        self._files: dict[str, list[str]] = defaultdict(list)  # By the words in them.
        seen, pending = set(), list(files)
        while pending:
            if (file := pending.pop()) not in seen:
                seen.add(file)
                path = PurePosixPath(file)
                pending += importing.pop(path.parent.name if path.stem == "__init__" else path.stem, ())
                for word in set(_WORD.findall(texts.get(file, ""))):
                    self._files[word].append(file)
        self.files = sorted(seen & texts.keys())

    def naming(self, words: Iterable[str]) -> list[str]:
        return sorted({file for word in words for file in self._files.get(word, ())})
