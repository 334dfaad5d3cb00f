import hashlib
import json
import shutil
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import kern
from kern.bundle import archive
from kern.bundle import format as bundle_format
from kern.frontends.cli import main
from kern.proving import pool
from kern.verdict.evidence import Outcome
from tests.support.contracts import FAILS, HOLDS, VACUOUS

PROJECT = {
    "spec.smt2": "\ufeff" + HOLDS.replace("\n", "\r\n"),
    "shop/__init__.py": '"""A shop."""\n',
    "shop/limits.py": "MOST = 10\n",
    "shop/prices.py": "from shop.limits import MOST\n\n# @kern:ensures result == min(x, 10)\n"
    "def capped(x: int) -> int:\n    return x if x < MOST else MOST\n",
    "test_shop.py": "from shop.prices import capped\n\ndef test_capped():\n    assert capped(11) == 10\n",
}
SAMPLE = Path(__file__).parent.parent / "samples" / "bundle-v1.zip"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """The bundle of a project that is gone, and the report of the run that made it."""
    top = tmp_path_factory.mktemp("bundle")
    write(top / "project", PROJECT)
    report = kern.bundle(top / "out.zip", folder=top / "project")
    shutil.rmtree(top / "project")
    return top / "out.zip", report


def members_of(path):
    with zipfile.ZipFile(path) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "w", method) as opened:
        for name, data in members:
            opened.writestr(name, data)
    return path


def resealed(path, members, **predicate):
    """As a forger would, who makes every digest agree."""
    stated = json.loads(members.pop("statement.json"))["predicate"] | predicate
    stated["configuration"] = [archive.descriptor("bundle.json", members["bundle.json"])]
    path.write_bytes(archive.packed(members, stated))
    return path


def faults(report):
    assert report.exit_code == 3
    return "\n".join(f"{c.name}: {e.message}" for c in report.claims for e in c.evidence if e.owner)


def test_a_bundle_checks_with_no_project_no_solver_and_no_extraction(sealed, tmp_path, monkeypatch):
    path, made = sealed
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    checked = kern.check(path)
    assert (made.verdict, checked.verdict, checked.counts) == ("T", "T", made.counts)
    assert checked.counts["proved"] == 2
    assert [c.name for c in checked.claims] == [c.name for c in made.claims]
    assert any("as the bundle reports them" in each for each in checked.warnings)
    assert list(tmp_path.iterdir()) == []


def test_the_statement_gives_the_digest_of_each_file_as_it_was_saved(sealed):
    members = members_of(sealed[0])
    statement = json.loads(members.pop("statement.json"))
    digests = {each["name"]: each["digest"]["sha256"] for each in statement["subject"]}
    assert digests == {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    for name in PROJECT.keys() - {"test_shop.py"}:
        assert members[f"contracts/{name}"] == PROJECT[name].encode()
    assert statement["predicate"]["result"] == "PASSED"
    assert "test_shop.py::test_capped" in [each.get("part") for each in json.loads(members["tests.json"])]


def test_any_changed_or_missing_member_is_named(sealed, tmp_path):
    members = members_of(sealed[0])
    for name in members:
        rest = [(each, data) for each, data in members.items() if each != name]
        assert f"{name}: the bundle is rejected: it is missing" in faults(
            kern.check(zipped(tmp_path / "a", rest))
        )
        changed = zipped(tmp_path / "b", [*rest, (name, members[name].replace(b"PASSED", b"WARNED") + b" ")])
        assert f"{name}: the bundle is rejected: it was changed" in faults(kern.check(changed))


@pytest.mark.parametrize(
    ("added", "said"), [("../extra.txt", "it is extra"), ("folder/", "it is extra"), ("report.json", "twice")]
)
def test_an_added_member_is_named(sealed, tmp_path, added, said):
    report = kern.check(zipped(tmp_path / "a", [*members_of(sealed[0]).items(), (added, b"{}")]))
    assert [claim.name for claim in report.claims] == [f"{tmp_path / 'a'}:{added}"]
    assert said in faults(report)


def test_zipping_the_files_again_changes_nothing(sealed, tmp_path):
    members = [("contracts/", b""), *reversed(members_of(sealed[0]).items())]
    assert kern.check(zipped(tmp_path / "a", members, zipfile.ZIP_STORED)).verdict == "T"


@pytest.mark.parametrize(
    ("limit", "said"), [("MOST_MEMBER_BYTES", "report.json"), ("MOST_BYTES", ""), ("MOST_MEMBERS", "")]
)
def test_a_bundle_past_a_limit_is_refused(sealed, monkeypatch, limit, said):
    monkeypatch.setattr(archive, limit, 3)
    assert f"{said}: the bundle is rejected: it is past the limit" in faults(kern.check(sealed[0]))


def test_a_method_that_could_inflate_without_bound_is_refused(sealed, tmp_path):
    path = zipped(tmp_path / "a", members_of(sealed[0]).items(), zipfile.ZIP_BZIP2)
    assert "not stored or deflated" in faults(kern.check(path))


def test_a_truncated_bundle_is_n(sealed, tmp_path):
    (tmp_path / "cut.zip").write_bytes(sealed[0].read_bytes()[:-100])
    assert "cannot be read" in faults(kern.check(tmp_path / "cut.zip"))


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("contracts/spec.smt2", b"x 1", b"x -1", "spec.smt2:4 as sealed"),
        ("contracts/spec.smt2", b"(check-sat)", b"(check-sat", "ill-formed"),
        ("contracts/shop/limits.py", b"10", b"11", "shop/prices.py::capped as sealed"),
        ("certificates/spec.smt2.json", b'"assume"', b'"trust"', "no such rule"),
        ("bundle.json", b'"name": "spec.smt2"', b'"name": "other.smt2"', "holds no contract for this claim"),
        ("bundle.json", b'"contracts/spec.smt2"', b'"contracts/shop/limits.py"', "does not list it"),
        ("bundle.json", b'"name": "spec.smt2"', b'"name": "shop/prices.py"', "the same name"),
        ("report.json", b'"line": 4', b'"line": 1e999', "not in the form"),
        ("bundle.json", b'"version": 1', b'"version": 2', "a newer kern"),
        ("report.json", b'"claims": [', b'"claims": [7, ', "not in the form"),
        ("report.json", b'"verdict": "T"', b'"verdict": "F"', "do not follow"),
    ],
)
def test_digests_that_agree_do_not_make_a_proof(sealed, tmp_path, name, old, new, said):
    members = members_of(sealed[0])
    members[name] = members[name].replace(old, new)
    assert said in faults(kern.check(resealed(tmp_path / "forged.zip", members)))


@pytest.fixture(scope="module")
def refuted(tmp_path_factory):
    top = tmp_path_factory.mktemp("refuted")
    wrong = kern.Source("# @kern:ensures result > x\ndef same(x: int) -> int:\n    return x\n", "same.py")
    made = kern.bundle(top / "out.zip", kern.Source(HOLDS, "a"), kern.Source(FAILS, "b"), wrong, folder=top)
    return top / "out.zip", made


def test_counterexamples_are_confirmed_again(refuted):
    path, made = refuted
    assert (kern.check(path).counts, made.exit_code) == ({"proved": 1, "refuted": 2}, 1)
    members = members_of(path)
    assert json.loads(members["counterexamples.json"])[0]["counterexample"] == {"x": "0"}
    assert json.loads(members["statement.json"])["predicate"]["failedTests"] == ["b:4", "same.py::same"]


def checked_with(claims, path, forged):
    members, report = members_of(path), kern.Report(claims=tuple(claims))
    contracts = [bundle_format.Contract(**each) for each in json.loads(members["bundle.json"])["contracts"]]
    members |= bundle_format.report_members(report, contracts)
    return kern.check(resealed(forged, members, **bundle_format.predicate(report, b"")))


def retold(claim, **changes):
    return replace(claim, evidence=(replace(claim.evidence[0], **changes),))


@pytest.mark.parametrize("outcome", [None, Outcome.SKIPPED, Outcome.UNKNOWN])
def test_a_report_that_leaves_out_or_plays_down_a_refutation_does_not_hide_it(refuted, tmp_path, outcome):
    path, made = refuted
    claims = [made.claims[0], *(retold(each, outcome=outcome) for each in made.claims[1:] if outcome)]
    assert checked_with(claims, path, tmp_path / "forged.zip").verdict == "F"


def test_calling_a_refutation_history_does_not_spare_it_the_check(refuted, tmp_path):
    path, made = refuted
    invented = retold(made.claims[1], part="c:4", details={"basis": "history"})
    assert checked_with([*made.claims, invented], path, tmp_path / "forged.zip").claims[3].verdict == "N"


def test_waivers_and_names_that_are_not_their_members_get_a_warning(refuted, sealed, tmp_path):
    path, made = refuted
    waived = [made.claims[0], *(replace(each, waiver="later") for each in made.claims[1:])]
    report = checked_with(waived, path, tmp_path / "forged.zip")
    assert report.verdict == "T"
    assert any(each.startswith("waivers are as the bundle reports") for each in report.warnings)
    assert "a stands for the member texts/1/contract.smt2" in report.warnings
    assert not any("stands for" in each for each in kern.check(sealed[0]).warnings)


def test_modules_that_are_reached_through_links_are_found_again(tmp_path):
    library = {"__init__.py": "", "limits.py": "from shop.base import MOST\n", "base.py": "MOST = 10\n"}
    write(tmp_path / "elsewhere/shop", library)
    write(tmp_path / "project", {"prices.py": PROJECT["shop/prices.py"]})
    (tmp_path / "project/shop").symlink_to(tmp_path / "elsewhere/shop")
    made = kern.bundle(tmp_path / "out.zip", tmp_path / "project/prices.py", cache=False)
    assert (made.verdict, kern.check(tmp_path / "out.zip").verdict) == ("T", "T")


def test_texts_of_one_name_are_refused_before_any_work(tmp_path):
    with pytest.raises(kern.UsageError, match="its own name"):
        kern.bundle(tmp_path / "out.zip", kern.Source(HOLDS), kern.Source(FAILS), cache=False)


def test_a_bundle_of_version_1_still_checks():
    report = kern.check(SAMPLE)
    assert (report.verdict, report.counts["proved"]) == ("T", 2)


def test_the_python_verdicts_of_the_first_translator_are_history():
    """Its report says that all are proved. One is true, one is false, and the rest are in doubt."""
    report = kern.check(SAMPLE.with_name("bundle-v1-false-claims.zip"))
    assert {claim.name: claim.verdict for claim in report.claims} == {
        "limits.py::above": "F",
        "limits.py::same": "T",
        "patched.py::cap": "N",
        "stray.py::magnitude": "N",
        "stray.py": "N",
    }
    said = " ".join([*(each.message for claim in report.claims for each in claim.evidence)])
    assert ("earlier translator" in said, "rejected" in said, report.warnings) == (True, False, ())


def test_with_no_solver_they_are_n_and_the_rest_still_checks(monkeypatch):
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    report = kern.check(SAMPLE)
    assert (report.verdict, report.counts["proved"]) == ("N", 1)
    assert "rejected" not in faults(report)


CAPPED = "# @kern:ensures result == 10\ndef f() -> int:\n    return MOST\n"


@pytest.mark.parametrize(
    ("files", "verdicts"),
    [
        ({"lib/a.py": "from lib.b import MOST\n" + CAPPED, "lib/b.py": "MOST = 10"}, ["T"]),
        ({"lib/a.py": "from ..lib.b import MOST\n" + CAPPED, "lib/b.py": "MOST = 10"}, ["T"]),
        ({"lib/a.py": "from b import MOST\n" + CAPPED, "lib/b.py": "MOST = 10", "b.py": "MOST = 9"}, ["N"]),
        (
            {
                "a.py": "import t\nfrom b import MOST\n" + CAPPED,
                "b.py": "MOST = 10",
                "t.py": "import b; b.MOST=9",
            },
            ["F"],  # By running it, which checking takes as reported.
        ),
        (
            {"a.py": "from b import MOST\n" + CAPPED, "b.py": "MOST = 9", "own/pyproject.toml": ""}
            | {"own/a.py": "from b import MOST\n" + CAPPED, "own/b.py": "MOST = 10"},
            ["F", "T"],
        ),
    ],
)
def test_the_sealed_files_bind_each_name_as_the_project_did(tmp_path, files, verdicts):
    write(tmp_path / "project", files)
    made = kern.bundle(tmp_path / "out.zip", tmp_path / "project", cache=False)
    shutil.rmtree(tmp_path / "project")
    checked = kern.check(tmp_path / "out.zip")
    assert [[claim.verdict for claim in each.claims] for each in (made, checked)] == [verdicts] * 2
    assert sum(name.endswith(".py") for name in members_of(tmp_path / "out.zip")) == sum(
        name.endswith(".py") for name in files
    )


def test_a_failed_write_is_n_and_keeps_the_old_bundle(tmp_path, monkeypatch):
    shutil.copy(SAMPLE, tmp_path / "out.zip")
    monkeypatch.setattr(archive, "MOST_BYTES", 3)
    report = kern.bundle(tmp_path / "out.zip", kern.Source(HOLDS), cache=False)
    assert "could not be written" in faults(report)
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [
        ("out.zip", SAMPLE.read_bytes())
    ]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["bundle", "spec.smt2"], 2),
        (["bundle", "no/out.zip", "spec.smt2"], 2),
        (["bundle", "out.zip", "spec.smt2", "--since", "main"], 2),
        (["check", "spec.smt2"], 2),
        (["check", "absent.zip"], 2),
        (["check", "/dev/null"], 2),
        (["bundle", "out.zip", "spec.smt2"], 0),
    ],
)
def test_the_commands(tmp_path, monkeypatch, words, code):
    monkeypatch.chdir(tmp_path)
    Path("spec.smt2").write_text(HOLDS)
    assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == code
    assert Path("spec.smt2").read_text() == HOLDS
    assert (CliRunner().invoke(main, ["check", "out.zip"]).exit_code == 0) == (code == 0)


def test_a_proof_that_never_uses_its_goal_is_vacuous_in_a_bundle(sealed, tmp_path):
    kern.prove(kern.Source(VACUOUS), certificate=tmp_path / "cert", allow_vacuous=True)
    swapped = {
        "contracts/spec.smt2": VACUOUS.encode(),
        "certificates/spec.smt2.json": (tmp_path / "cert").read_bytes(),
    }
    assert "can never hold" in faults(
        kern.check(resealed(tmp_path / "forged.zip", members_of(sealed[0]) | swapped))
    )
