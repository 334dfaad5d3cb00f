"""Puts bugs into kern's trusted code: python evidence/self_mutation.py [FOLDER or MODULE...]

`kern mutate` tries them, but for the translator's, which translator_mutation.py tries.

A bug that the tests miss needs a reason in survivors.toml. The result file counts those that have none,
by folder, and the run fails if a count grows. A folder is recorded once all its modules are run together,
and its first such run sets its count.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from record import RESULTS, record, table

import kern
from kern.mutation.mutants import Mutant, mutants_of

ROOT = Path(__file__).resolve().parent.parent
REASONS = ROOT / "evidence" / "survivors.toml"
TRUSTED = ("verdict", "checker", "logic", "smtlib", "checking", "il", "python")
NOTICED, MISSED = ("caught", "crashed", "looped"), ("survived", "unreached", "unfinished")
HEADING = (
    *("Folder", "Bugs", "Caught", "Crashed", "Looped"),
    *("Harmless by its form", "Survived, with a reason", "Tests left to try", "Unexplained"),
)
COLUMNS = (*NOTICED, "harmless", "explained", "unfinished", "unexplained")
NOT_MEASURED = ["not measured", *["-"] * len(COLUMNS)]
# A bug that no check catches costs a run of every test that reaches it, so these slow ones are left out.
SLOW = (
    "derives_only or said_to_terminate or with_z3 or z3_agrees or garbled or the_stack or deep_expressions"
    " or width4 or for_its_own_contract or any_number_of_writes or degree_eight or 100_000_deep"
    " or what_the_grammar_does or what_cpython_does[cut] or what_cpython_does[unrolled] or generated_values"
    " or summarized_once or are_mostly_worked_out or unknowns_may_do or a_project_opts_in"
)
# A module's tests are the file that mirrors it, if any, and those listed here for it, else for its folder.
# Keep the lists short: a bug in code that runs on import has pytest collect them all again.
TESTS = {
    "checker/models/operations": ["checker/models/test_numbers", "checker/models/test_floats"],
    "checker/models/domains": ["checker/models/test_sequences"],
    "checker/models/regexes": ["checker/rules/test_regexes"],
    "checker/string_axioms": ["checker/rules/test_regexes"],
    "checker/rejection": ["checker/test_certificate"],
    "checker/rules/registry": [
        f"checker/rules/test_{name}" for name in ("bitvectors", "boolean", "datatypes", "equality")
    ],
    "checker/models/confirmation": ["checker/models/test_formula_arrays"],
    "logic/binding": [],
    "logic/derived": ["smtlib/test_sequences"],
    "logic/operators": ["smtlib/test_sequences", "logic/test_terms"],
    "logic/sorts": ["smtlib/test_sequences", "logic/test_terms"],
    "logic/terms": ["logic/test_binding", "logic/test_derived"],
    "logic/limits": ["logic/test_sorts", "logic/test_numerals"],
    "logic/symbols": ["smtlib/test_sorts", "smtlib/test_terms"],
    "smtlib/parts": [],
    "smtlib/parser": ["smtlib/test_syntax", "smtlib/test_messages"],
    "smtlib/printer": ["smtlib/test_sequences"],
    "smtlib/scanner": ["smtlib/test_syntax", "smtlib/test_messages"],
    "smtlib/scope": ["smtlib/test_script", "smtlib/test_theories", "smtlib/test_logics"],
    "smtlib/script": [f"smtlib/test_{name}" for name in ("messages", "vacuity", "logics", "parts")],
    "smtlib/sort_reader": [f"smtlib/test_{name}" for name in ("sorts", "messages", "theories", "sequences")],
    "smtlib/vacuity": [],
    "smtlib/theories": ["smtlib/test_logics"],
    "logic": ["logic/test_*", "smtlib/test_*"],
    "smtlib": ["smtlib/test_*"],
    "checking": ["checking/test_*"],
    "il/formulas": ["il/test_il_formulas", "il/test_il_conditions"],
    "il/integers": ["il/test_il_integers"],
    "il/conditions": ["il/test_il_conditions"],
    "il/syntax": ["il/test_il_conditions"],
    "il/sums": ["il/test_il_sums"],
}
# Only proofs of sameness use these, and only their tests reach them.
OF_SAMENESS = ("il/bisimulation", "il/graphs", "il/lockstep")

Bug = list[str]  # Its fate, then the function and line as it leaves them.


class Sample(NamedTuple):
    """Of the translator's bugs. Only a run of all of them is recorded."""

    one_in: int = 1
    seed: str = "1"
    patience: float = 40.0


def modules() -> list[str]:
    files = [file for part in TRUSTED for file in sorted((ROOT / "kern" / part).rglob("*.py"))]
    return [str(f.relative_to(ROOT / "kern").with_suffix("")) for f in files if f.name != "__init__.py"]


def folder_of(module: str) -> str:
    return "python/sameness" if module in OF_SAMENESS else module.rpartition("/")[0]


def is_of_translator(module: str) -> bool:
    return folder_of(module).startswith("python")


def every_bug(module: str) -> list[Mutant]:
    return mutants_of(source := f"kern/{module}.py", (ROOT / source).read_text())


def tests_of(module: str) -> list[str]:
    folder, _, name = module.rpartition("/")
    patterns = [f"{folder}/test_{name}", *TESTS.get(module, TESTS.get(folder, []))]
    files = (file for pattern in patterns for file in sorted(ROOT.glob(f"tests/{pattern}.py")))
    return [str(file.relative_to(ROOT)) for file in dict.fromkeys(files)]


def mutate(module: str, keep: Path | None) -> list[Bug]:
    source, tests = f"kern/{module}.py", tests_of(module)
    if not tests:
        sys.exit(f"{module}: no test file mirrors it, and TESTS lists none")
    digest = hashlib.sha256(b"".join((ROOT / file).read_bytes() for file in (source, *tests))).hexdigest()
    kept = keep and keep / f"{module.replace('/', '.')}.{digest[:16]}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    bugs = []
    if not every_bug(module):  # `kern mutate` would give N.
        return bugs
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


def mutate_translator(chosen: list[str], keep: Path | None, sample: Sample) -> dict[str, list[Bug]]:
    with TemporaryDirectory() as copy:
        for part in ("kern", "tests", "evidence"):
            shutil.copytree(ROOT / part, Path(copy, part), ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        kept = (keep or Path(copy)).resolve()
        for command in (
            ["compileall", "-q", "--invalidation-mode", "checked-hash", "."],  # A bug may keep a file's size.
            ["evidence.translator_mutation", str(kept), *map(str, sample), SLOW, *chosen],
        ):
            subprocess.run([sys.executable, "-m", *command], cwd=copy, check=True)
        found = {each: json.loads((kept / f"{each.replace('/', '.')}.json").read_text()) for each in chosen}
    return {each: [[bug["fate"], bug["bug"]] for bug in bugs.values()] for each, bugs in found.items()}


def tally(bugs: list[Bug], reasons: dict[str, str]) -> Counter[str]:
    """By the columns of the table."""
    return Counter(
        "explained" if fate in MISSED and reasons.get(bug) else fate if fate in COLUMNS else "unexplained"
        for fate, bug in bugs
    )


def discrepancies(bugs: list[Bug], reasons: dict[str, str], is_whole: bool) -> list[str]:
    missed, tried = {bug for fate, bug in bugs if fate in MISSED}, {bug for _, bug in bugs}
    expected = [bug for bug in reasons if is_whole or bug in tried]
    return [
        *(f"{fate}: {bug}" for fate, bug in bugs if fate not in (*COLUMNS, *MISSED)),
        *(f"has a reason, but did not survive: {bug}" for bug in expected if bug not in missed),
    ]


def recorded_rows() -> dict[str, list[str]]:
    """The figures of each folder that has been measured."""
    lines = json.loads((RESULTS / "self_mutation.json").read_text())["figures"]["by_folder"][2:]
    rows = (line.strip("| ").split(" | ") for line in lines)
    return {name.strip("`").removeprefix("kern/"): row for name, *row in rows if row != NOT_MEASURED}


def conclude(results: dict[str, list[Bug]], sample: Sample) -> None:
    """Exits with the problems, or records the folders that were run whole."""
    reasons, rows = tomllib.loads(REASONS.read_text()), recorded_rows()
    problems = [f"{module}: has reasons, but is no module" for module in reasons.keys() - set(modules())]
    counts: dict[str, Counter[str]] = {}
    for module, bugs in results.items():
        known, is_whole = reasons.get(module, {}), not is_of_translator(module) or sample.one_in == 1
        counts.setdefault(folder_of(module), Counter()).update(tally(bugs, known))
        problems += [f"{module}: {each}" for each in discrepancies(bugs, known, is_whole)]
        for fate, bug in bugs:
            if fate in MISSED and not known.get(bug):
                print(f"{module}: {fate} with no reason: {bug}")
    for folder, count in counts.items():
        missed = count["unfinished"] + count["unexplained"]
        print(f"{folder}: {missed} of {count.total()} bugs were missed with no reason")
    counts = {e: count for e, count in counts.items() if sample.one_in == 1 or not e.startswith("python")}
    for folder, count in counts.items():
        missed = count["unfinished"] + count["unexplained"]
        if folder in rows and missed > (before := sum(map(int, rows[folder][-2:]))):
            problems.append(f"{folder}: {missed} with no reason, up from {before}")
    if problems:
        sys.exit("\n".join(problems))
    if whole := counts.keys() - {folder_of(module) for module in modules() if module not in results}:
        for folder in whole:
            rows[folder] = [counts[folder].total(), *(counts[folder][each] for each in COLUMNS)]
        folders = dict.fromkeys(folder_of(each) for each in modules() if each not in OF_SAMENESS)
        listed = table(HEADING, *([f"`kern/{each}`", *rows.get(each, NOT_MEASURED)] for each in folders))
        record("self_mutation", "python evidence/self_mutation.py", {"by_folder": listed})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as logic, or checker/kernel")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="reuse a module's result while it and its tests are the same"
    )
    usual = Sample()
    parser.add_argument(
        "--one-in", type=int, default=usual.one_in, metavar="N", help="try a sample of the translator's bugs"
    )
    parser.add_argument("--seed", default=usual.seed, help="another draws another sample")
    parser.add_argument(
        "--patience",
        type=float,
        default=usual.patience,
        metavar="SECONDS",
        help="of tests for each bug of the translator's; with --keep, the next run goes on from there",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - {*modules(), *map(folder_of, modules())}:
        parser.error(f"no such folder or module: {', '.join(sorted(unknown))}")
    if options.one_in < 1:
        parser.error("--one-in must be at least 1")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    chosen = [each for each in modules() if not options.names or {each, folder_of(each)} & {*options.names}]
    translator = [each for each in chosen if is_of_translator(each)]
    others = [each for each in chosen if each not in translator]
    with ProcessPoolExecutor() as pool:
        results = dict(zip(others, pool.map(mutate, others, repeat(options.keep)), strict=True))
    sample = Sample(options.one_in, options.seed, options.patience)
    conclude(results | (mutate_translator(translator, options.keep, sample) if translator else {}), sample)


if __name__ == "__main__":
    main()
