"""Small projects on disk, for the gate."""

import subprocess
import textwrap


def write(folder, files):
    """A file whose text is None is deleted."""
    for name, text in files.items():
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return folder


def commit(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "--all"], [*identity, "commit", "--message", "base"]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def by_name(report):
    return {claim.name: claim for claim in report.claims}


def outcomes(claim):
    return sorted(each.outcome.value for each in claim.evidence)
