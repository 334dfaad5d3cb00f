"""Takes the picture of the HTML report in docs/images: python evidence/report_picture.py

Needs Chromium on the PATH.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from real_changes import git

import kern
from kern.report.formats import render

ROOT = Path(__file__).parent.parent
_WINDOW = "1000,1290"
_REFUND = "\n\ndef refund(cents: int, fee: int) -> int:\n    return cents + fee\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, page = Path(scratch, "project"), Path(scratch, "report.html")
        for state in ("shop/1-base", "bank/3-fixed", "bank/2-weak-test"):
            shutil.copytree(ROOT / "examples" / state, project, dirs_exist_ok=True)
        for words in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "base")):
            git(project, *words)
        for file in ("shop/2-moved-boundary/shop.py", "bank/1-lost-guard/bank.py"):
            shutil.copy(ROOT / "examples" / file, project)
        with open(project / "shop.py", "a") as shop:
            shop.write(_REFUND)
        page.write_text(render(kern.gate(project, since="main"), "html"))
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
