"""A copy of the project to inject faults into."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from discovery import Command, commands

# Read by every bash that starts. It notes each command of a script, apart from those inside functions.
_TRACER = """trap '[[ -z ${BASH_SOURCE-} ]] || echo "$BASH_SOURCE:$LINENO" >>"$CANFAIL_TRACE"' DEBUG"""
_INHERITED = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "PYTEST_ADDOPTS")


class Ran(NamedTuple):
    status: int
    output: str
    stops: list[Command]  # The command at which make failed, and the last one that each script began.


class Scratch:
    def __init__(self, project: Path, folder: Path) -> None:
        self.root, self._folder = folder.resolve() / "kern", folder
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        self._files = {
            name
            for name in subprocess.check_output(listing, cwd=project, text=True).split("\0")
            if (project / name).is_file()
        }
        for name in self._files:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(project / name, self.root / name)
        for built, copy in [("formal/.lake", self.root / "formal/.lake"), (".mypy_cache", folder / "mypy")]:
            if (project / built).is_dir():
                shutil.copytree(project / built, copy)
        self._borrow_environment()
        (folder / "tracer").write_text(_TRACER)
        author = "-c user.name=ci -c user.email=ci@example.invalid -c commit.gpgsign=false"
        commit = f"git init --quiet && git add --all && git {author} commit --quiet --message snapshot"
        subprocess.run(commit, shell=True, cwd=self.root, check=True)

    def _borrow_environment(self) -> None:
        """A .venv with the project's packages and programs, in which `kern` is the copy's."""
        own = self.root / ".venv"
        venv.create(own, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": own}))
        borrowed = [path for path in sys.path if path.endswith("site-packages")]
        (packages / "borrowed.pth").write_text("\n".join([str(self.root), *borrowed]))
        for program in Path(sys.prefix, "bin").iterdir():
            copy = own / "bin" / program.name
            if copy.exists() or not program.is_file():
                continue
            if (content := program.read_bytes()).startswith(b"#!"):
                copy.write_bytes(content.replace(os.fsencode(sys.prefix), bytes(own)))
                shutil.copymode(program, copy)
            else:
                copy.symlink_to(program)
        for stamp in sorted(Path(sys.prefix).glob(".installed*")):
            (own / stamp.name).touch()
        where = [own / "bin" / "python", "-I", "-c", "import kern; print(kern.__file__, end='')"]
        if not Path(subprocess.check_output(where, text=True)).is_relative_to(self.root):
            sys.exit("the scratch copy would run the project's kern, and not its own")

    @contextmanager
    def undoing(self) -> Iterator[Path]:
        """Afterwards the copy is as it was, with its caches and build products."""
        saved = shutil.copytree(self.root, self._folder / "saved", symlinks=True)
        try:
            yield self.root
        finally:
            shutil.rmtree(self.root)
            saved.rename(self.root)

    def run(self, command: str) -> Ran:
        trace = self._folder / "trace"
        trace.write_text("")
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment |= {"BASH_ENV": str(self._folder / "tracer"), "CANFAIL_TRACE": str(trace)}
        environment["MYPY_CACHE_DIR"] = str(self._folder / "mypy")  # Too large to copy for each fault.
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.root,
            env=environment | {"LC_ALL": "C.UTF-8", "LANGUAGE": "", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        failed = re.findall(r"^make: \*\*\* \[(Makefile:\d+):", done.stdout, re.MULTILINE)
        return Ran(done.returncode, done.stdout, self._last_commands(trace.read_text().splitlines() + failed))

    def _last_commands(self, places: list[str]) -> list[Command]:
        last = {}
        for place in places:
            path, _, line = place.rpartition(":")
            file = os.path.relpath(self.root / path, self.root)
            for command in commands(self.root, file) if file in self._files else ():
                if int(line) in command.lines:
                    last[file] = command
        return list(last.values())
