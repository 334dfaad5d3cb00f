"""kern beside CrossHair on real functions: python evidence/python_functions.py FUNCTIONS

FUNCTIONS holds a folder for each function, with a `case.py` whose only markers are `requires True`,
`diverges` and `raises C`. So the question is whether it can raise what its author did not name.
"""

import ast
import json
import re
import resource
import sys
import tempfile
from pathlib import Path
from statistics import median

from record import record, table
from timing import Timed, timed

SECONDS = "20"


def for_crosshair(source: str) -> str:
    """The same contract, in a docstring."""
    tree, line = ast.parse(source), source[: source.index("# @kern:")].count("\n")
    function = next(e for e in tree.body if isinstance(e, ast.FunctionDef) and e.lineno > line)
    raises = ", ".join(re.findall(r"# @kern:raises (\S+)", source))
    function.body.insert(
        0, ast.Expr(ast.Constant("\npost: True\n" + (f"raises: {raises}\n" if raises else "")))
    )
    return ast.unparse(tree)


def run(command: list[str], source: str) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.py").write_text(source)
        return timed([sys.executable, "-m", *command], folder)


def main(folder: str) -> None:
    sources = [each.read_text() for each in sorted(Path(folder).glob("*/case.py"))]
    ours = [run(["kern", "prove", "case.py", "--format", "json", "--timeout", SECONDS], e) for e in sources]
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    options = ["--report_all", "--per_condition_timeout", SECONDS]
    theirs = [run(["crosshair", "check", "case.py", *options], for_crosshair(each)) for each in sources]
    verdicts = {
        "kern": [json.loads(each.output)["verdict"] for each in ours],
        "CrossHair": [
            "F" if ": error:" in e.output else "T" if "Confirmed over all" in e.output else "N"
            for e in theirs
        ],
    }
    rows = [
        (
            name,
            found.count("T"),
            found.count("F"),
            f"{median(e.cpu for e in runs):.2f}",
            round(sum(e.cpu for e in runs)),
        )
        for (name, found), runs in zip(verdicts.items(), (ours, theirs), strict=True)
    ]
    heading = ("", "Proved", "Refuted", "Median CPU, s", "Total CPU, s")
    figures = {"functions": len(sources), "tools": table(heading, *rows), "megabytes": megabytes}
    record("python_functions", "python evidence/python_functions.py FUNCTIONS", figures, ["crosshair-tool"])


if __name__ == "__main__":
    main(sys.argv[1])
