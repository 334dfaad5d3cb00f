"""What the solver found before, kept by content under `.kern/`. None of it is believed unchecked."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

MOST_BYTES = 256 * 2**20
_MOST_ENTRIES = 50_000
_OURS = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]+\.tmp)?")


def _plain_file(path: str, flags: int) -> int:
    """A repository can put anything here, such as a link or a pipe."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


class Cache:
    """A cache that cannot be read or written is an empty one."""

    def __init__(self, project: Path) -> None:
        self._folder = project.absolute() / ".kern" / "cache"
        self._has_grown = False
        # A repository could point it at another store of files named by digest, which trimming would delete.
        self._is_linked = os.path.islink(self._folder)

    def _file(self, question: str) -> str:
        return f"{self._folder}/{sha256(question.encode()).hexdigest()}"

    def get(self, question: str) -> str | None:
        with suppress(OSError, ValueError), open(self._file(question), "rb", opener=_plain_file) as file:
            with suppress(OSError):
                os.utime(file.fileno())
            return file.read(min(os.fstat(file.fileno()).st_size, MOST_BYTES)).decode()
        return None

    def put(self, question: str, answer: str) -> None:
        if self._is_linked or len(answer) > MOST_BYTES // 4:
            return
        file = self._file(question)
        draft = Path(f"{file}.{os.urandom(8).hex()}.tmp")
        with suppress(OSError, ValueError):
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError), (self._folder.parent / ".gitignore").open("x") as ignored:
                    ignored.write("*\n")
            self._has_grown = True
            draft.write_text(answer, encoding="utf-8")
            draft.replace(file)

    def trim(self) -> None:
        """Drops what was used longest ago, until the rest is within the limits."""
        if not self._has_grown:
            return
        self._has_grown, found = False, []
        with suppress(OSError), os.scandir(self._folder) as listing:
            for each in listing:
                with suppress(OSError):  # Another run may be trimming too.
                    if _OURS.fullmatch(each.name):
                        status = each.stat(follow_symlinks=False)
                        found.append((status.st_mtime, status.st_size, each.path))
        total = 0
        for count, (_, size, path) in enumerate(sorted(found, reverse=True), 1):
            total += size
            if total > MOST_BYTES or count > _MOST_ENTRIES:
                with suppress(OSError):
                    os.unlink(path)
