"""The size of the trusted code: python evidence/trusted_lines.py"""

from pathlib import Path

from record import record

KERN = Path(__file__).parent.parent / "kern"


def lines(folder: str) -> int:
    files = [file for file in (KERN / folder).rglob("*") if file.suffix in (".py", ".lark")]
    return sum(file.read_bytes().count(b"\n") for file in files)


if __name__ == "__main__":
    figures = {name: lines(name) for name in ("logic", "smtlib", "verdict", "python", "checking")}
    figures |= {"il": lines("il"), "lowering": lines("python/lower"), "library": lines("python/models")}
    figures["python"] -= figures["lowering"] + figures["library"]
    figures |= {"models": lines("checker/models"), "rules": lines("checker") - lines("checker/models")}
    record("trusted_lines", "python evidence/trusted_lines.py", figures)
