"""Runs `kern mutate` on kern's checker and verdicts: python evidence/self_mutation.py [MODULE...]

It fails unless the bugs that the tests miss are exactly those explained in survivors.toml.
Figures are recorded only from a run over every module.
"""

import argparse
import hashlib
import json
import sys
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from record import record, table

import kern

ROOT = Path(__file__).resolve().parent.parent
REASONS = ROOT / "evidence" / "survivors.toml"
FATES = ("caught", "crashed", "looped", "survived")
# A bug that no check catches costs a run of every test that reaches it, so these slow ones are left out.
SLOW = (
    "derives_only or said_to_terminate or with_z3 or z3_agrees or garbled or the_stack or deep_expressions"
    " or width4 or for_its_own_contract or any_number_of_writes or degree_eight"
)
# A module's tests are in the file that mirrors it, unless they are listed here.
TESTS = {
    "checker/models/operations": ["checker/models/test_numbers", "checker/models/test_floats"],
    "checker/rejection": ["checker/test_certificate"],
    "checker/rules/registry": [
        f"checker/rules/test_{name}"
        for name in ("registry", "bitvectors", "boolean", "datatypes", "equality")
    ],
    "checker/models/confirmation": ["checker/models/test_confirmation", "checker/models/test_formula_arrays"],
}


def modules() -> list[str]:
    files = [file for part in ("verdict", "checker") for file in sorted((ROOT / "kern" / part).rglob("*.py"))]
    return [str(f.relative_to(ROOT / "kern").with_suffix("")) for f in files if f.name != "__init__.py"]


def mutate(module: str, keep: Path | None) -> list[list[str]]:
    """Each bug's fate, and the function and line as it leaves them."""
    folder, _, name = module.rpartition("/")
    source = f"kern/{module}.py"
    tests = [f"tests/{each}.py" for each in TESTS.get(module, [f"{folder}/test_{name}"])]
    digest = hashlib.sha256(b"".join((ROOT / file).read_bytes() for file in (source, *tests))).hexdigest()
    kept = keep and keep / f"{module.replace('/', '.')}.{digest[:16]}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    bugs = []
    for claim in kern.mutate(*tests, "-k", f"not ({SLOW})", folder=ROOT, sources=[source], jobs=1).claims:
        [evidence] = claim.evidence
        if "mutant" not in evidence.details:
            sys.exit(f"{module}: {evidence.message}")
        mutant, line = evidence.details["mutant"], evidence.details["diff"].splitlines()[-1][1:].strip()
        bugs.append([mutant["fate"], f"{mutant['function']}: {line}".removeprefix(": ")])
    print(module, dict(Counter(fate for fate, _ in bugs)), flush=True)
    if kept:
        kept.write_text(json.dumps(bugs))
    return bugs


def discrepancies(bugs: list[list[str]], reasons: dict[str, str]) -> list[str]:
    survivors = {bug for fate, bug in bugs if fate == "survived"}
    return [
        *(f"{fate}: {bug}" for fate, bug in bugs if fate not in FATES),
        *(f"survived with no reason: {bug}" for bug in sorted(survivors) if not reasons.get(bug)),
        *(f"has a reason, but did not survive: {bug}" for bug in reasons if bug not in survivors),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help="such as checker/kernel")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="reuse a module's result while it and its tests are the same"
    )
    options = parser.parse_args()
    if unknown := set(options.modules) - set(modules()):
        parser.error(f"no such module: {', '.join(sorted(unknown))}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    reasons = tomllib.loads(REASONS.read_text())
    problems = [f"{module}: has reasons, but is no module" for module in reasons.keys() - set(modules())]
    counts: dict[str, Counter[str]] = {}
    chosen = options.modules or modules()
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(mutate, chosen, repeat(options.keep)))
    for module, bugs in zip(chosen, results, strict=True):
        fates = Counter(fate for fate, _ in bugs)
        counts.setdefault(f"kern/{module}".rpartition("/")[0], Counter()).update(fates)
        problems += [f"{module}: {each}" for each in discrepancies(bugs, reasons.get(module, {}))]
    if problems:
        sys.exit("\n".join(problems))
    if not options.modules:
        rows = [(f"`{folder}`", c.total(), *(c[fate] for fate in FATES)) for folder, c in counts.items()]
        heading = ("Folder", "Bugs", "Caught", "Crashed", "Looped", "Survived, with a reason")
        record("self_mutation", "python evidence/self_mutation.py", {"by_folder": table(heading, *rows)})


if __name__ == "__main__":
    main()
