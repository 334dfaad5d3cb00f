"""What tests print, and the secrets in their environment, on the way into reports."""

import json

import pytest

import kern

TOKEN = "mk_9fQ2xLw7Zr41TbV8nHs63KdP0aYe5uGc"
LOADED = "Vw83-from-a-dotenv-Qp16"
TESTS = """
    import os, sys, pytest
    from shop import withdraw
    TOKEN = os.environ["API_TOKEN"]
    os.environ["LATE_SECRET"] = open("late.txt").read()

    @pytest.fixture(autouse=True)
    def prints(request):
        words = "red" if "red" in request.node.name else "GREEN".lower() + " chatter"
        print(words, TOKEN)
        print(words, file=sys.stderr)

    @pytest.mark.parametrize("token", [TOKEN, TOKEN[:20]])
    def test_passes(token): assert withdraw(10, 3) == 7
    def test_vacuous(): withdraw(10, 3)
    def test_skips(): pytest.skip(f"no use for {TOKEN}")
    def test_red_compares(): assert TOKEN == "other"
    def test_red_nested(): assert {"Authorization": f"Bearer {TOKEN}"} == {}
    def test_red_raises(): raise OSError(os.environ["LATE_SECRET"])
"""


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)


def leaks(text):
    pieces = [each[at : at + 6] for each in (TOKEN, LOADED) for at in range(len(each) - 5)]
    return [each for each in (*pieces, "green chatter") if each in text]


def test_a_gate_shows_and_stores_no_secret(project):
    folder, progress = project({"test_a.py": TESTS, "late.txt": LOADED}), []
    report = kern.gate(folder, progress=progress.append)
    assert report.counts == {"passed": 2, "failed": 2, "errored": 1, "skipped": 1, "vacuous": 1}
    stored = [each.read_text("latin-1") for each in (folder / ".kern").rglob("*") if each.is_file()]
    assert not leaks(json.dumps([report.to_dict(), progress, stored]))
    found = {claim.name.partition("::")[2]: claim.evidence[0].details for claim in report.claims}
    assert "red <masked API_TOKEN>" in found["test_red_compares"]["output"]
    assert found["test_passes[<masked API_TOKEN>]"]["command"].endswith("test_a.py::test_passes")


@pytest.mark.parametrize("option", ["-s", "-rA"])
def test_the_output_of_the_whole_run_has_nothing_of_passing_tests(project, option):
    hook = "def pytest_sessionfinish(session): print('3 sockets leaked'); session.exitstatus = 1"
    folder = project({"test_a.py": TESTS, "late.txt": LOADED, "conftest.py": hook})
    report = kern.test(option, "-k", "passes", folder=folder)
    assert "3 sockets leaked" in report.claims[-1].evidence[0].details["output"]
    assert not leaks(json.dumps(report.to_dict()))


def test_a_junit_report():
    text = f"""<testsuite>
        <testcase name="a[{TOKEN}]"><system-out>green chatter</system-out></testcase>
        <testcase name="b"><skipped/><system-err>green chatter</system-err></testcase>
        <testcase name="c"><failure message="{TOKEN}">{TOKEN}</failure>
            <system-out>red {TOKEN}</system-out></testcase>
    </testsuite>"""
    report = kern.join(kern.Source(text, "report.xml"))
    assert not leaks(json.dumps(report.to_dict()))
    assert report.claims[0].evidence[2].details["output"] == "red <masked API_TOKEN>"


def test_a_mutant_s_refusal_hides_what_the_project_loaded(project, tmp_path):
    code = f"""
        import os
        os.environ["LATE_TOKEN"] = open("late.txt").read()
        LIMIT = 3
        def remember():
            open(os.path.join({str(tmp_path)!r}, os.environ["LATE_TOKEN"]), "w").close()
            return LIMIT
    """
    tests = "import shop\ndef test_remember(): assert shop.remember() == 3"
    report = kern.mutate(folder=project({"shop.py": code, "test_a.py": tests, "late.txt": LOADED}))
    assert "<masked LATE_TOKEN>" in report.claims[0].evidence[0].message
    assert not leaks(json.dumps(report.to_dict()))
