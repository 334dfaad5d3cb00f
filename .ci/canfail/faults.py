"""The faults, by the command that must pass without them and fail with each. See docs/internals/checks.md."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from edits import Edit, Fault, append, delete, replace

# Targets that judge nothing.
NOT_CHECKS = {f"$(VENV)/.installed{extra}" for extra in ("", "-dev", "-measure")}
NOT_CHECKS |= {"bench", "evidence", "format", "clean"}
# Checks that .ci/run need not run.
OUTSIDE_CI = {"soundness"}
# Made in the copy before anything runs, where a command's arguments cannot narrow it.
NARROWINGS = [replace(".coveragerc", r"\[report]", r"\g<0>\ninclude = kern/verdict/*")]

_BELNAP = "kern/verdict/belnap.py"
_WORKFLOW = ".github/workflows/ci.yml"
_JOIN_PASSES = append(_BELNAP, "\n\ndef join(verdicts):\n    return Verdict.T")


def _forbidden_imports() -> Iterator[Fault]:
    """One for each contract of import-linter's."""
    root = Path(__file__).parents[2]
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    for contract in settings["tool"]["importlinter"]["contracts"]:
        if contract["type"] == "layers":
            importer, imported = (f"kern.{contract['layers'][place]}" for place in (-1, 0))
        else:
            importer, imported = contract["source_modules"][0], contract["forbidden_modules"][0]
        path = importer.replace(".", "/")
        if (root / path).is_dir():
            edit = append(f"{path}/injected.py", f"import {imported}  # noqa: F401")
        else:
            edit = append(f"{path}.py", f"\n\nimport {imported}  # noqa: E402, F401")
        reason = f"{re.escape(contract['name'])} BROKEN"
        yield Fault(f"{importer} imports {imported}", "lint-imports", reason, edit)


def _lean(text: str) -> Edit:
    return append("formal/Kern/Injected.lean", text)


FAULTS = {
    "make lint": [
        Fault("an assert as a guard", "ruff check", "S101", append(_BELNAP, "\n\nassert Verdict.T")),
        Fault("unformatted code", "ruff format", "would be reformatted", append(_BELNAP, "\n\nLIMIT  =  1")),
        Fault("a wrong type", "mypy", r"belnap.py.*\[assignment\]", append(_BELNAP, '\n\nLIMIT: int = "1"')),
        *_forbidden_imports(),
    ],
    "make figures": [
        Fault(
            "a figure that was edited by hand",
            "figures.py",
            "docs/internals/formal.md.*disagrees with its result",
            replace("docs/internals/formal.md", r"(?<=five verdicts \| )", "9"),
        ),
        Fault(
            "a figure that was never measured",
            "figures.py",
            "README.md.*has no result",
            append("README.md", '[1](evidence/results/lean_agreement.json "invented")'),
        ),
    ],
    "make test PYTEST_ADDOPTS=tests/verdict": [
        Fault("a join that always passes", "PYTEST", "FAILED tests/verdict/", _JOIN_PASSES),
    ],
    "make test-long PYTEST_ADDOPTS='-k must_prove_termination'": [
        Fault(
            "a loop that need not be shown to end",
            "PYTEST",
            "FAILED tests/proving/test_python_termination.py",
            replace("kern/checking/functions.py", r"return Loops\(must_end,", "return Loops((),"),
        ),
    ],
    "make test-fast PYTEST_ADDOPTS=tests/verdict": [
        Fault("a join that always passes", "--fast", "FAILED tests/verdict/", _JOIN_PASSES),
    ],
    "make test-newest ARGS='-k \"test_belnap or test_unconfined_lifts_that or python_3_12\"'": [
        Fault("a module that Python has dropped", "--fast", "named 'cgi'", append(_BELNAP, "import cgi")),
        Fault(
            "the same, where only the project's process imports it",
            "test_outcomes.py",
            "FAILED tests/gate/test_generated.py",
            append("kern/testing/generator/main.py", "import cgi"),
        ),
        Fault(
            "newer syntax that is not read",
            "test_newer_syntax.py",
            "FAILED tests/project/test_newer_syntax.py",
            append("kern/project/syntax.py", "def parse(data, python=None, parse=parse): return parse(data)"),
        ),
    ],
    "make test-oldest ARGS='-k test_each_test_gets_its_finding'": [
        Fault(
            "confinement that needs Python 3.10",
            "pytest",
            "(FAILED|ERROR) tests/testing/agent/",
            append("kern/workers/confinement/files.py", "Descriptor = int | None"),
        ),
        Fault(
            "an agent that needs pytest 7.4",
            "pytest",
            "(FAILED|ERROR) tests/testing/agent/",
            append("kern/testing/agent/record/recorder.py", "from pytest import TestShortLogReport"),
        ),
    ],
    "make check-coverage PYTEST_ADDOPTS='-k verdict'": [
        Fault(
            "a test that fails under coverage",
            "coverage run",
            "FAILED tests/verdict/test_injected.py",
            append("tests/verdict/test_injected.py", "def test_fails():\n    assert False"),
        ),
        Fault(
            "a branch that no test takes, though each line runs",
            "coverage report",
            r"(?s)belnap.py[^\n]*\d->.*less than fail-under=100",
            append(_BELNAP, "if len(Verdict):  # pragma: no branch\n    LIMIT = 1"),
        ),
    ],
    "make run-example": [
        Fault(
            "a refactoring that turns a test red",
            "expect 0 pytest",
            "expected exit code 0, not 1",
            append("examples/shop/1-base/test_shop.py", "    assert False"),
        ),
        Fault(
            "an unnoticed change that exits with 0",
            "expect 3 kern gate",
            "expected exit code 3, not 0",
            append("kern/verdict/claims.py", "_EXIT_CODES[Verdict.N] = 0"),
        ),
        Fault(
            "no boundary for the story to show",
            "grep 'return 10'",
            r"proved to change nothing.\s+make: ",
            replace("examples/shop/3-same/shop.py", "return 10", "return 5 + 5"),
        ),
        Fault(
            "a boundary that is still wrong",
            "expect 0 kern gate --since",
            "expected exit code 0, not 3",
            replace("examples/shop/3-same/shop.py", "50", "51"),
        ),
        Fault(
            "a false contract",
            "kern prove",
            "F contracts/fixed/withdraw.smt2",
            append("contracts/fixed/withdraw.smt2", "(reset-assertions)(assert true)(check-sat)"),
        ),
        Fault(
            "a red test where the story shows a green one",
            "expect 0 pytest",
            "expected exit code 0, not 1",
            append("examples/bank/1-lost-guard/test_bank.py", "    assert False"),
        ),
        Fault(
            "a refutation that exits with 0",
            "expect 1 kern gate",
            "expected exit code 1, not 0",
            append("kern/verdict/claims.py", "_EXIT_CODES[Verdict.F] = 0"),
        ),
        Fault(
            "a conflict that exits with 0",
            "expect 4 kern gate",
            "expected exit code 4, not 0",
            append("kern/verdict/claims.py", "_EXIT_CODES[Verdict.B] = 0"),
        ),
        Fault(
            "a fix that does not fix",
            "expect 0 kern gate",
            "expected exit code 0, not 4",
            replace("examples/bank/3-fixed/bank.py", "    if amount <= 0 or ", "    if "),
        ),
        Fault(
            "no assertion for the story to show",
            "grep assert",
            r"are a conflict.\s+make: ",
            replace("examples/bank/2-weak-test/test_bank.py", "assert ", ""),
        ),
        Fault(
            "no guard for the story to show",
            "grep ' if '",
            r"The guard is back.\s+make: ",
            replace("examples/bank/3-fixed/bank.py", "    if ", "    while "),
        ),
    ],
    "make check-self": [
        Fault(
            "a helper that breaks its contract",
            "kern gate",
            r"(?m)^[FB] integer helpers",
            replace("kern/checker/integers.py", r"if 2 \* pattern < modulus", "if 2 * pattern <= modulus"),
        ),
        Fault(
            "a test that cannot fail",
            "kern gate",
            r"(?m)^N .*test_nothing",
            append("tests/verdict/test_injected.py", "def test_nothing():\n    pass"),
        ),
    ],
    "make check-install": [
        Fault(
            "metadata that names a missing file",
            "pip wheel",
            "MISSING.md",
            replace("pyproject.toml", 'readme = "README.md"', 'readme = "MISSING.md"'),
        ),
        Fault(
            "dependencies that cannot be met",
            "pip install",
            "ResolutionImpossible|No matching distribution found for lark",
            replace("pyproject.toml", r"\ndependencies = \[", r'\g<0>"lark<1",'),
        ),
        Fault(
            "a module left out of the wheel",
            "kern prove",
            "(Import|ModuleNotFound)Error[^\n]*belnap",
            replace(
                "pyproject.toml", r"\[tool.hatch.build.targets.wheel]", r'\g<0>\nexclude = ["belnap.py"]'
            ),
        ),
        Fault(
            "a module that the wheel has and git ignores",
            "kern prove",
            "(?s)proved.*(Import|ModuleNotFound)Error[^\n]*belnap",
            append("kern/verdict/.gitignore", "belnap.py"),
        ),
        Fault(
            "a certificate that cannot be read back",
            "kern check",
            "it is not a kern certificate",
            append("kern/checker/certificate.py", 'def write_certificate(*_): return "{}"'),
        ),
    ],
    "make check-reports ARGS='-k test_every_outcome_and_hostile_text'": [
        Fault(
            "SARIF that breaks its schema",
            "pytest",
            "ValidationError: '2.0.0' is not one of",
            replace("kern/report/sarif.py", '"version": "2.1.0"', '"version": "2.0.0"'),
        ),
    ],
    "make check-action ARGS='-k test_a_pull_request_cannot_waive_its_own_fault'": [
        Fault(
            "an input that the action does not have",
            "actionlint",
            'input "contracts" is not defined',
            replace(_WORKFLOW, " contract:", " contracts:"),
        ),
        Fault(
            "a step with no shell",
            "vendor.github-actions",
            r"action.yml::\$.runs",
            replace("action.yml", " +shell: bash\n", ""),
        ),
        Fault(
            "a workflow whose name is a number",
            "vendor.github-workflows",
            r"ci.yml::\$.name",
            replace(_WORKFLOW, "name: CI", "name: 1"),
        ),
        Fault("an unquoted variable", "shellcheck", "SC2086", append(".ci/check-install", "echo $1")),
        Fault("no README for the wheel", "pip wheel", "Readme file does not exist", delete("README.md")),
        Fault(
            "a failure that lets the job pass",
            "pytest",
            "FAILED tests/frontends/github/",
            replace("kern/frontends/github/publish.py", r'int\(result.conclusion == "failure"\)', "0"),
        ),
    ],
    "make formal SUBJECTS=circuits": [
        Fault(
            "an unsound definition in Lean",
            "lake build",
            "error: Kern/Resolution.lean.*`grind` failed",
            replace("formal/Kern/Resolution.lean", r"others.all", "others.any"),
        ),
        Fault("a sorry", "lake build", "declaration uses .sorry.", _lean("theorem gap : False := sorry")),
        Fault("an axiom", "Audit.lean", "rests on the axiom given", _lean("axiom given : False")),
        Fault(
            "a definition that runs as other code",
            "Audit.lean",
            "shown runs as other code",
            _lean("def hidden := 1\n@[implemented_by hidden] def shown := 2"),
        ),
        Fault(
            "a theorem that is not pinned", "diff", r"\+loose: \[\]", _lean("theorem loose : True := trivial")
        ),
        Fault(
            "a theorem whose axioms differ from its pin",
            "diff",
            r"\+Kern.join_semilattice: \[propext\]",
            replace("formal/axioms.txt", r"(?<=join_semilattice: \[)propext", ""),
        ),
        Fault(
            "a strict comparator",
            "formal.tie",
            r"Circuits .* differ .*\n  bvule",
            append("kern/checker/circuits.py", 'PREDICATES["bvule"] = lambda g, t, a, b: -g.at_most(b, a)'),
        ),
        Fault(
            "a comparison of nothing",
            "formal.tie",
            "too few cases",
            append("formal/tie/circuits.py", "def small_words(): return []"),
        ),
    ],
    "make formal SUBJECTS=verdicts": [
        Fault(
            "a gap that T hides",
            "formal.tie",
            "Every small claim: kern and Lean differ",
            append("kern/verdict/claims.py", "Claim.verdict = property(lambda claim: claim.join)"),
        ),
    ],
    "make formal SUBJECTS='resolve farkas'": [
        Fault(
            "a resolution that accepts anything",
            "formal.tie",
            "`resolve` step.* differ",
            append(
                "kern/checker/rules/__init__.py",
                'RULES["resolve"] = lambda context, *literals, premises=(): literals',
            ),
        ),
        Fault(
            "a weak bound that is rounded as a strict one",
            "formal.tie",
            "`farkas` step.* differ",
            append(
                "kern/checker/polynomials.py",
                "def round_bound(step, constant, strict): return (constant // step + 1) * step",
            ),
        ),
    ],
    "make soundness ARGS='--verdicts 8 --only Booleans --timeout 20'": [
        Fault(
            "a contract that is misread",
            "-m evidence.soundness",
            "FINDING .*kern says unsat and cvc5 says sat",
            append(
                "kern/smtlib/script.py",
                "def read_script(text, read=read_script):\n"
                '    return read(text.replace("(check-sat)", "(assert false)(check-sat)"))',
            ),
        ),
    ],
    "make soundness ARGS='--steps 10 --only ^symmetry'": [
        Fault(
            "an unsound rule",
            "-m evidence.soundness",
            "FINDING .*symmetry: the clause does not follow",
            append(
                "kern/checker/rules/equality.py",
                "@rule\ndef symmetry(context, a, b): return (context.terms.equal(b, a),)",
            ),
        ),
    ],
    "make soundness ARGS='--forgeries 100 --only Booleans --timeout 20'": [
        Fault(
            "a premise that is taken on trust",
            "-m evidence.soundness",
            "FINDING .*a forged proof is accepted",
            append("kern/checker/rules/boolean.py", "@rule\ndef assume(context, formula): return (formula,)"),
        ),
    ],
    "make soundness ARGS='--programs 20'": [
        Fault(
            "a translator that leaves out changes to objects",
            "-m evidence.soundness",
            "FINDING .*the conditions rule out",
            append("kern/python/lower/heap.py", "def write(cx, place, content): pass"),
        ),
    ],
    "make soundness ARGS='--fuzz 20 --only xml'": [
        Fault(
            "a reader that crashes",
            "-m evidence.soundness",
            "FINDING .*xml: IndexError",
            append("kern/testing/junit/reports.py", "def read_report(data, name): return [][0]"),
        ),
    ],
    "make canfail ONLY=figures": [
        Fault(
            "a target with no fault",
            ".ci/canfail",
            "test -f LICENSE has no fault",
            append("Makefile", "licence:\n\ttest -f LICENSE"),
        ),
        Fault(
            "a line of a script with no fault",
            ".ci/canfail",
            "check-install.*--version has no fault",
            append(".ci/check-install", "env/bin/kern --version"),
        ),
        Fault(
            "a check that CI leaves out",
            ".ci/canfail",
            "does not run make lint",
            replace(".ci/run", "make lint\n", ""),
        ),
        Fault(
            "a failure that CI ignores",
            ".ci/canfail",
            "passes though make lint fails",
            replace(".ci/run", "make lint\n", "set +e\nmake lint\n"),
        ),
        Fault(
            "a script with no pipefail",
            ".ci/canfail",
            "check-install does not set",
            replace(".ci/check-install", "set -euo pipefail", "set -eu"),
        ),
        Fault(
            "a Makefile with no pipefail",
            ".ci/canfail",
            "Makefile lets a pipeline hide",
            replace("Makefile", "-euo pipefail", "-eu"),
        ),
        Fault(
            "a check that cannot fail",
            ".ci/canfail",
            "never measured: it passed",
            replace("Makefile", "evidence/figures.py", r"\g<0> || true"),
        ),
        Fault(
            "a check that fails for another reason",
            ".ci/canfail",
            "never measured: it failed, but not with",
            replace("evidence/figures.py", "has no result", "is odd"),
        ),
        Fault(
            "a check that always fails",
            ".ci/canfail",
            "make figures fails with no fault",
            replace("evidence/figures.py", r"\nROOT =", r"\nsys.exit(1)\g<0>"),
        ),
    ],
}
