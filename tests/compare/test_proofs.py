"""Proofs of sameness in certificates and bundles."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import kern
from kern.bundle import archive
from kern.checker.certificate import TRANSLATOR
from kern.frontends.cli import main
from kern.proving import pool
from tests.support.sameness import asked

SAMPLES = Path(__file__).parent.parent / "samples"
EDIT = """
from lib import STEP
def renamed(a): return «a.b¦(t := a).b»
def solved(n: int) -> int:
    t = 0
    for i in range(n): t = «t + i + STEP¦STEP + i + t»
    return t
#: lib.py
STEP = 1
"""


def write(folder, side):
    for path, text in asked(EDIT).bundled.items():
        if path.startswith(f"/{side}/"):
            folder.mkdir(exist_ok=True)
            (folder / Path(path).name).write_text(text)
    return folder


def outcomes(report):
    return {each.name: each.evidence[0].outcome for each in report.claims}


PROVED = {"m.py::renamed": "proved", "m.py::solved": "proved"}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    top = tmp_path_factory.mktemp("stored")
    report = kern.diff(write(top / "old", "old"), write(top / "new", "new"), certificate=top / "c.json")
    assert outcomes(report) == PROVED
    return top


@pytest.fixture
def copy(stored, tmp_path, monkeypatch):
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.mark.fresh_workers
def test_a_certificate_checks_with_no_solver(copy, monkeypatch):
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    assert outcomes(kern.check("new", "c.json", old="old")) == PROVED


def test_the_command_takes_both_paths(copy):
    assert CliRunner().invoke(main, ["check", "old", "new", "c.json"]).exit_code == 0
    for words in (
        ["new/m.py", "c.json"],
        ["old", "new", "c.json", "more"],
        ["--since", "x", "old", "new", "c.json"],
    ):
        assert CliRunner().invoke(main, ["check", *words]).exit_code == 2


@pytest.mark.parametrize(
    ("path", "old", "new", "claim", "why"),
    [
        ("new/m.py", "(t := a).b", "a.c", "renamed", "does not match"),
        ("new/lib.py", "1", "2", "solved", "the certificate is rejected"),
        ("c.json", '"name": "solved"', '"name": "other"', "solved", "holds no proof"),
        ("c.json", '"is_joint": true', '"is_joint": true, "unrolling": 0', "solved", "is rejected"),
        ("c.json", '"proofs": [', '"proofs": [{}, ', "renamed", "one proof for each"),
        ("c.json", '"proof": ', '"model": ', "renamed", "is rejected"),
        ("c.json", '"route"', '"way"', "renamed", "malformed"),
        ("c.json", '"comparison": 1', '"comparison": 2', "renamed", "a newer kern"),
        ("c.json", '"comparison": 1, ', "", "renamed", "a contract's"),
    ],
)
def test_a_certificate_proves_nothing_else(copy, path, old, new, claim, why):
    edit(path, old, new)
    [found] = [e for e in kern.check("new", "c.json", old="old").claims if e.name == f"m.py::{claim}"]
    assert found.verdict == "N"
    assert why in found.evidence[0].message


def test_the_stored_sample_opens_whichever_translator_made_it(copy):
    shutil.copy(SAMPLES / "comparison-v1.json", "sample.json")
    assert outcomes(kern.check("new", "sample.json", old="old")) == PROVED
    edit("c.json", f'"translator": {TRANSLATOR}', f'"translator": {TRANSLATOR - 1}')
    assert (
        "proved again from the source" in kern.check("new", "c.json", old="old").claims[0].evidence[0].message
    )


def test_a_certificate_overwrites_no_source(copy):
    with pytest.raises(kern.UsageError, match="overwrite"):
        kern.diff("old", "new", certificate="new/m.py")


def test_a_bundle_holds_both_revisions_and_a_forged_one_is_rejected(stored, tmp_path):
    project = write(tmp_path / "project", "old")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "old"],
    ):
        subprocess.run(["git", *words], cwd=project, check=True, capture_output=True)
    write(project, "new")
    assert outcomes(kern.check(project, stored / "c.json", since="HEAD")) == PROVED
    sealed = tmp_path / "b.zip"
    assert PROVED.items() <= outcomes(kern.bundle(sealed, folder=project, since="HEAD")).items()
    shutil.rmtree(project)
    assert PROVED.items() <= outcomes(kern.check(sealed)).items()

    with zipfile.ZipFile(sealed) as opened:
        members = {name: opened.read(name) for name in opened.namelist()}
    predicate = json.loads(members.pop("statement.json"))["predicate"]
    for name, forged in {
        "revisions/old/lib.py": b"STEP = 2",
        "revisions/roots.json": b'["/new", "/new"]',
        "revisions/certificate.json": b"{}",
    }.items():
        assert name in members
        sealed.write_bytes(archive.packed(members | {name: forged}, predicate))
        assert outcomes(kern.check(sealed)).get("m.py::solved") != "proved"


def test_the_stored_sample_of_a_bundle_opens():
    assert PROVED.items() <= outcomes(kern.check(SAMPLES / "bundle-v1-comparison.zip")).items()
