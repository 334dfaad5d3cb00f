"""kern's readers under atheris, for crashes and hangs."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import kern
from evidence.record import table
from evidence.soundness.programs import sample
from evidence.soundness.readers import READERS, SEPARATOR, fault
from evidence.soundness.tally import Case, Job, Plan, Tally
from evidence.soundness.theories import THEORIES
from evidence.soundness.verdicts import generated
from kern.bundle.format import MANIFEST, REPORT
from kern.checker.certificate import write_certificate

FULL, PACKAGES = 40_000, ["atheris"]
GROUPS = list(READERS)
_ROOT = Path(__file__).parents[2]
_BUNDLE = _ROOT / "tests/samples/bundle-v1.zip"
# In inverse proportion to what one input costs.
_SHARES = {"smt2": 3, "py": 1, "certificate": 2, "xml": 3, "zip": 2, "members": 1}
_MOST_BYTES = 6000
_MORE_COMMANDS = """(set-option :global-declarations true) (set-info :status sat) (declare-sort Set 1)
(define-const limit Int 3) (declare-datatypes (T) ((List nil (cons (head T) (tail List)))))
(define-funs-rec ((even ((n Int)) Bool) (odd ((n Int)) Bool)) ((or (<= n 0) (odd (- n 1))) (even (- n 1))))
(assert (forall ((l (List Int))) (! (is-cons l) :pattern ((head l))))) (check-sat) (get-value (limit))
(reset-assertions) (echo "a""b") (check-sat) (reset) (declare-const |a b| Float16) (check-sat) (exit)"""
_REPORT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="2" failures="0" errors="0" skipped="1">
<testsuite name="{}" tests="2" hostname="tbd">
<testcase classname="cart" name="total" file="cart.py" status="run"/>
<testcase classname="cart" name="total" time="0.1">
{}
<properties><property name="attachment" value="shot.png"/></properties>
<system-out><![CDATA[[[ATTACHMENT|log.txt]]]]></system-out>
</testcase>
</testsuite>
</testsuites>"""
_ENDINGS = [
    '<failure message="assert 1 == 2" type="AssertionError">trace</failure>',
    '<error message="Timeout" type="hookFailed"/>',
    '<skipped type="pytest.xfail" message="known"/>',
    "<flakyFailure><stackTrace>at cart</stackTrace></flakyFailure>",
    "",
]


def jobs(plan: Plan) -> Iterator[Job]:
    whole = sum(_SHARES[reader] for reader in plan.groups)
    for reader in plan.groups:
        yield partial(_fuzz, reader, plan.seed, -(-plan.size * _SHARES[reader] // whole), plan.timeout)


def _seeds(reader: str, seed: int, timeout: float, folder: Path) -> list[bytes]:
    if reader == "xml":
        return [_REPORT.format(name, ending).encode() for name in ("cart", "pytest") for ending in _ENDINGS]
    if reader == "zip":
        return [_BUNDLE.read_bytes()]
    if reader == "members":
        with ZipFile(_BUNDLE) as bundle:
            return [bundle.read(MANIFEST) + SEPARATOR + bundle.read(REPORT)]
    if reader == "py":
        made = [each.source.encode() for each in sample(seed, 24)]
        manual = re.findall(
            rb"```python\n(.*?)```", (_ROOT / "docs/reference/python.md").read_bytes(), re.DOTALL
        )
        return [*made, *manual, *(_ROOT / "tests/samples/certificate-v1.py").read_bytes().split(b"\n\n\n")]
    scripts = [each["script"] for theory in THEORIES for each in generated(theory, f"fuzz {seed}", 3)]
    if reader == "smt2":
        return [text.encode() for text in [*scripts, _MORE_COMMANDS]]
    path, together = folder / "certificate", kern.Source("(reset)\n".join(scripts))
    kern.prove(together, certificate=path, timeout=timeout, jobs=1, allow_vacuous=True)
    claims = json.loads(path.read_text())["claims"]
    entries = [{part: json.dumps(answer) for part, answer in claim.items()} for claim in claims]
    return [
        script.encode() + SEPARATOR + write_certificate(entries[2 * place : 2 * place + 2]).encode()
        for place, script in enumerate(scripts)
    ]


def _fuzz(reader: str, seed: int, runs: int, timeout: float) -> Tally:
    tally = Tally()
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus").mkdir()
        for number, data in enumerate(_seeds(reader, seed, timeout, folder)):
            if len(data) <= _MOST_BYTES:
                (folder / "corpus" / f"{number:03}").write_bytes(data)
        # libFuzzer catches what Python cannot: a signal, or a hang inside C. It takes seed 0 for none.
        options = [
            f"-seed={seed + 1}",
            f"-runs={runs}",
            f"-max_len={_MOST_BYTES}",
            "-timeout=120",
            "-reload=0",
        ]
        command = [
            sys.executable,
            "-m",
            "evidence.soundness.fuzzer",
            reader,
            name,
            *options,
            f"-artifact_prefix={name}/died-",
        ]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        progress, died = (
            re.findall(r"^#(\d+)\s.*cov: (\d+)", done.stderr, re.MULTILINE),
            list(folder.glob("died-*")),
        )
        if not progress or (done.returncode and not died):
            raise RuntimeError(f"the fuzzer did not run:\n{done.stderr[-2000:]}")
        tally.counts[reader, "inputs"], tally.counts[reader, "edges"] = map(int, progress[-1])
        for path in died if done.returncode else ():
            tally.findings.append(Case(f"{reader}: {path.name.split('-')[1]}", reader, path.read_bytes()))
        tally.findings += [_shrunk(reader, path.read_bytes()) for path in sorted(folder.glob("fault-*"))]
    tally.counts[reader, "faults"] = len(tally.findings)
    return tally


def _shrunk(reader: str, data: bytes) -> Case:
    """Without the lines that the fault does not need."""
    cause, lines = fault(reader, data), data.splitlines(keepends=True)
    for place in reversed(range(len(lines))) if cause and "Hang" not in cause else ():
        if fault(reader, b"".join(fewer := lines[:place] + lines[place + 1 :])) == cause:
            lines = fewer
    return Case(
        cause or f"{reader}: a fault or a hang that shows only under the fuzzer", reader, b"".join(lines)
    )


def replay(case: Case, timeout: float) -> Tally:
    cause = fault(case.suffix, case.content)
    return Tally(findings=[case._replace(cause=cause)] if cause else [])


def figures(tally: Tally) -> dict[str, object]:
    heading = ["Reader", "Inputs", "Branches reached", "Crashes and hangs"]
    return {
        "inputs": tally.total("inputs"),
        "by_reader": table(heading, *tally.rows("inputs", "edges", "faults")),
    }
