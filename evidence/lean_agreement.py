"""On how many inputs kern and the Lean definitions agree: python evidence/lean_agreement.py"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from record import record, table

ROOT = Path(__file__).parent.parent


def main() -> None:
    with TemporaryDirectory() as folder:
        written = Path(folder, "counts.json")
        subprocess.run([ROOT / ".ci" / "check-formal", "--counts", written], check=True)
        counts = json.loads(written.read_text())
    rows = [
        (title, f"{count['cases']:,}", f"{count['rejected']:,}" if count["rejected"] else "")
        for title, count in counts.items()
    ]
    figures = {"by_group": table(("Inputs", "Same answer", "Of those, both reject"), *rows)}
    record("lean_agreement", "python evidence/lean_agreement.py", figures)


if __name__ == "__main__":
    main()
