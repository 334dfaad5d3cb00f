"""Takes the picture of the HTML report in docs/images: python evidence/report_picture.py

Needs Chromium on the PATH.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import kern
from kern.report.formats import render

ROOT = Path(__file__).parent.parent
_WINDOW = "1000,1296"
_CONTRACT = """(declare-const staff Bool)
(declare-const vetted Bool)
(declare-const admitted Bool)
(assert (or (not admitted) staff))
(assert (or (not staff) vetted))
(assert (! (and admitted (not vetted)) :named goal))
(check-sat)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, page = Path(scratch, "project"), Path(scratch, "report.html")
        for state in ("1-lost-guard", "2-weak-test"):
            shutil.copytree(ROOT / "examples/bank" / state, project, dirs_exist_ok=True)
        (project / "access.smt2").write_text(_CONTRACT)
        page.write_text(render(kern.gate(project), "html"))
        command = [
            "chromium",
            "--headless",
            "--hide-scrollbars",
            "--disable-background-networking",
            *["--no-sandbox"] * (os.getuid() == 0),  # Chromium's sandbox refuses to start as root.
            f"--user-data-dir={scratch}/profile",
            f"--window-size={_WINDOW}",
            f"--screenshot={ROOT}/docs/images/report.png",
        ]
        subprocess.run([*command, page.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    main()
