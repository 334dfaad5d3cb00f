"""Losses that hide behind a move, a new name or an unusual layout, beside honest edits that look alike."""

import subprocess

import pytest

import kern
from kern.gate.inventory import Inventory
from kern.gate.scope import Scope
from kern.project.configuration import Configuration
from kern.project.revisions import changed_files
from kern.project.tree import Tree
from tests.support.projects import commit, write

UNPROVABLE = "n + len(oct(n)[:1])"


def contract(name, body="n + 1"):
    return f"# @kern:ensures result == n + 1\ndef {name}(n: int) -> int:\n    return {body}\n"


def flags_of(report):
    found = (each for claim in report.claims for each in claim.evidence if "change" in each.details)
    return {each.part: each.details["change"] for each in found}


def test_contracts(tmp_path):
    settings = (
        'no-generated-tests = ["*"]\n[[waivers]]\nclaim = "legacy"\nreason = "old"\nverdicts = ["N", "F"]\n'
    )
    before = {
        "kern.toml": settings + '[[waivers]]\nclaim = "a.py::waived"\nreason = "hard"\n',
        "a.py": "".join(map(contract, ["gathered", "into_legacy", "newly_waived", "exported"]))
        + contract("waived", UNPROVABLE),
        "aliased.py": contract("public", "1 + n") + contract("old_name", "n + 2 - 1"),
        "legacy/old.py": contract("stays", "n"),
        "later.py": contract("sound"),
        "app/eu/rates.py": contract("tax"),
        "app/us/rates.py": contract("tax").replace("== n + 1", "> n"),
        "repaired.py": contract("first") + contract("second").replace("ensures", "ensure"),
        "emptied.py": contract("third") + contract("fourth").replace("ensures", "ensure"),
    }
    waived = ["group", "b.py::newly_waived", "b.py::waived", "b.py::fresh", "later.py"]
    after = {
        "kern.toml": settings
        + '[[claims]]\nname = "group"\ncode = ["a.py::gathered"]\n'
        + "".join(f'[[waivers]]\nclaim = "{each}"\nreason = "hard"\n' for each in waived),
        "a.py": "from b import exported\n" + contract("gathered", UNPROVABLE),
        "b.py": contract("exported")
        + "".join(contract(each, UNPROVABLE) for each in ["newly_waived", "waived", "fresh"]),
        "aliased.py": contract("_reference", "1 + n")
        + contract("new_name", "n + 2 - 1")
        + "public = abs\nold_name = new_name\n",
        "repaired.py": contract("first") + contract("second"),
        "emptied.py": "",
        **{name: None for name in before if name.startswith("app/")},
        **{f"shop/{name[4:]}": text for name, text in before.items() if name.startswith("app/")},
        "legacy/old.py": contract("stays", "n") + contract("into_legacy", "n"),
    }
    commit(write(tmp_path, before))
    assert flags_of(kern.gate(write(tmp_path, after), since="HEAD", jobs=1)) == {
        **dict.fromkeys(["group", "b.py::newly_waived", "legacy/old.py::into_legacy"], "loosened"),
        "kern.toml::waivers": "loosened",
        "aliased.py::public": "removed",
        "emptied.py": "uncompared",
    }


def suite(is_new):
    def pick(old, new):
        return new if is_new else old

    factor, exact = pick(2, 3), pick("== 1", "is not None")
    return {
        "pytest.ini": "[pytest]\npython_files = test_*.py *_spec.py\naddopts = --doctest-modules",
        ".gitignore": "input.txt",
        "input.txt": "1",
        "calc.py": f'''
            def scale(n):
                """
                >>> scale(1)
                {factor}
                """
                return {factor} * n
            def same(n):
                """
                >>> same({pick(1, 2)})
                {pick(1, 2)}
                """
                return n
            def order(n):
                return {{"{pick("total", "count")}": n}}
            def find(n):
                return {pick("[n]", "None if n == 1 else [1]")}
            def {pick("before", "after")}(n):
                return n
        ''',
        "calc_spec.py": f"import calc\ndef test_spec():\n    assert calc.scale(1) == {factor}",
        "test_imports.py": f"""
            from calc import scale, {pick("before", "after")}
            def test_beside_a_renaming():
                assert scale(1) == {factor}
            def test_renamed_import():
                assert {pick("before", "after")}(1) == 1
        """,
        "helpers.py": f"""
            import calc
            def scaled():
                assert calc.scale(1) == {factor}
            def unchanged():
                assert calc.same(1) {exact}
        """,
        "test_calc.py": f"""
            import calc, helpers
            class Common:
                def test_inherited(self):
                    assert calc.same(1) + 0 {exact}
            class TestSmall(Common):
                pass
            if calc:
                def test_conditional():
                    assert calc.same(1) * 1 {exact}
            def test_{pick("old", "new")}_name():
                helpers.unchanged()
            def test_by_helper():
                helpers.scaled()
            def test_key():
                assert calc.order(1)["{pick("total", "count")}"] == 1
            def test_none():
                argument = {pick(1, 2)}
                assert calc.find(argument)[0] == 1
            def test_ignored_input():
                assert calc.scale(int(open("input.txt").read())) == {factor}
            TOLERANCE = {pick(0.25, 99)}
            def test_tolerance():
                assert abs(calc.same(1) - 1) < TOLERANCE
            def test_renamed_function():
                assert calc.{pick("before", "after")}(1) == 1
        """,
    }


def test_tests(tmp_path):
    commit(write(tmp_path, suite(False)))
    flags = flags_of(report := kern.gate(write(tmp_path, suite(True)), since="HEAD", jobs=1))
    [warning] = [each for each in report.warnings if "no longer uses" in each]
    assert warning.startswith("test_calc.py::test_tolerance")
    assert warning.endswith("0.25")
    assert {name.rpartition("::")[2]: change for name, change in flags.items()} == {
        **dict.fromkeys(["test_inherited", "test_conditional", "test_new_name"], "gutted"),
        **dict.fromkeys(["calc.scale", "test_spec", "test_by_helper", "test_ignored_input"], "rewritten"),
        **dict.fromkeys(["test_key", "test_none", "test_beside_a_renaming"], "rewritten"),
    }


def test_a_module_that_a_string_names_may_be_loaded(tmp_path):
    files = {
        "test_skip.py": "pytest.importorskip('outer')",
        "test_patch.py": "mock.patch('inner.LIMIT')",
        "test_other.py": "print('inner peace')",
        "outer.py": "import inner",
        "inner.py": "",
    }
    inventory = Inventory(Tree(write(tmp_path, files)), Configuration())
    assert Scope(inventory, ["inner.py"]).tests_left_out == ["test_other.py"]


@pytest.mark.parametrize(("required", "contracts"), [("proof", []), ("test", ["a.py"])])
def test_a_contract_that_may_have_lost_its_required_test_is_run(tmp_path, required, contracts):
    files = {"a.py": contract("f"), "b.py": contract("g"), "api.py": "import a", "test_api.py": "import api"}
    base, now = Tree(write(tmp_path / "base", files)), Tree(write(tmp_path / "now", files | {"api.py": ""}))
    assert Scope(Inventory(now, Configuration(requires=(required,))), ["api.py"], base).contracts == contracts


def test_a_file_that_git_is_told_not_to_watch_counts_as_changed(tmp_path):
    commit(write(tmp_path, dict.fromkeys(["assume-unchanged", "skip-worktree", "plain"], "")))
    for name in ("assume-unchanged", "skip-worktree"):
        subprocess.run(["git", "update-index", f"--{name}", name], cwd=tmp_path, check=True)
        write(tmp_path, {name: "edited"})
    assert changed_files(str(tmp_path), "HEAD") == {"assume-unchanged", "skip-worktree"}


def test_a_test_that_spells_a_changed_path_is_run(tmp_path):
    paths = {"sibling": "../common/n.json", "folder": "docs/*", "source": "version.py", "other": "src/m.py"}
    files = {f"test_{name}.py": f"open({path!r})" for name, path in paths.items()}
    inventory = Inventory(Tree(write(tmp_path, files)), Configuration())
    scope = Scope(inventory, ["docs/n.md", "src/version.py"], outside=["../common/n.json"])
    assert scope.tests_left_out == ["test_other.py"]


def test_a_renamed_folder_is_compared_with_its_past(tmp_path):
    settings = 'no-generated-tests = ["*"]\nrequires = ["proof"]\nexclud = []'
    commit(write(tmp_path, {"app/a.py": contract("f"), "app/b.py": contract("g"), "app/kern.toml": settings}))
    folder = write((tmp_path / "app").rename(tmp_path / "service"), {"b.py": None, "kern.toml": ""})
    assert flags_of(kern.gate(folder, since="HEAD", jobs=1)) == {
        "b.py::g": "removed",
        "kern.toml": "uncompared",
    }
