"""The server as a process of its own, driven by the SDK's client."""

import json
import os
import re
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from urllib.error import HTTPError

import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

import kern
from kern.frontends.cli import main
from tests.support.contracts import DOUBLE, FAILS, HARD, HOLDS, VACUOUS, X
from tests.support.processes import children, eventually, is_running, read, solvers_under
from tests.support.projects import commit, write

TESTS = """from shop import double

def test_real():
    assert double(3) == 6

def test_idle():
    double(3)
"""
HANGS = """import os, pathlib, time

def test_hangs():
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(600)
"""
RAISING = DOUBLE.replace("    return", "    if x < 0:\n        raise ValueError\n    return")
SCHEMA = json.loads(files("kern.report").joinpath("report.schema.json").read_text())
TEXT_TOOLS = {
    "kern_prove_with_checker",
    "kern_verify_smt",
    "kern_verify_multi_belnap",
    "kern_verify_python",
    "kern_more",
}


class Session:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def start(self, tool, progress=None, **arguments):
        return self._portal.start_task_soon(
            partial(self._client.call_tool, tool, arguments, progress_callback=progress)
        )

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result()

    def report(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        jsonschema.validate(result.structured_content, SCHEMA)
        return result.structured_content, result.content[0].text

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error
        assert result.structured_content is None
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}


@contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Session(portal, client)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("mcp")
    for name, text in {
        "outside/test_secret.py": "def test_secret(): ...",
        "root/shop/shop.py": DOUBLE,
        "root/shop/test_shop.py": TESTS,
        "root/weak/shop.py": "def is_adult(age):\n    return age >= 18\n",
        "root/weak/test_shop.py": "from shop import is_adult\ndef test_old(): assert is_adult(80)\n",
        "root/importing/shop.py": f"import secret\n{DOUBLE}",
        "root/slow/test_slow.py": HANGS,
        "root/linked/shop.py": DOUBLE,
        "scratch/.keep": "",
    }.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    (top / "root/door").symlink_to(top / "outside")
    (top / "root/linked/spec.smt2").symlink_to(top / "outside/test_secret.py")
    (top / "root/importing/secret.py").symlink_to(top / "outside/test_secret.py")
    (top / "root/dangling/.kern").mkdir(parents=True)
    (top / "root/dangling/.kern/ledger.sqlite").symlink_to(top / "outside/absent")
    return top / "root"


@pytest.fixture(scope="module")
def session(root):
    arguments = ["-m", "kern", "mcp", "--root", str(root)]
    environment = os.environ | {"TMPDIR": str(root.parent / "scratch")}
    with connected(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as found:
        yield found


@pytest.fixture
def server(session, root):
    [pid] = [each for each in children(os.getpid()) if str(root) in read(each, "cmdline")]
    return pid


def test_the_tools_say_whether_they_run_project_code(session):
    tools = session.tools()
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == {*TEXT_TOOLS}
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == {
        "kern_test",
        "kern_mutate",
        "kern_gate",
    }
    assert [name for name, tool in tools.items() if "verdict" not in tool.output_schema["required"]] == [
        "kern_more"
    ]


def test_a_proof_comes_with_its_steps_or_in_brief(session):
    full, text = session.report("kern_prove_with_checker", smt=HOLDS)
    brief, _ = session.report("kern_verify_smt", smt=HOLDS)
    assert (full["verdict"], brief["verdict"]) == ("T", "T")
    [local] = kern.prove(kern.Source(HOLDS)).claims[0].evidence
    assert full["claims"][0]["evidence"][0]["proof"] | {"graph": None} == local.details["proof"] | {
        "graph": None
    }
    assert "proof" not in brief["claims"][0]["evidence"][0]
    assert "steps re-derived" in text


@pytest.mark.parametrize(
    ("tool", "arguments", "verdict", "said"),
    [
        ("kern_verify_smt", {"smt": FAILS}, "F", ["x = 0", "Fix the code"]),
        ("kern_verify_smt", {"smt": VACUOUS}, "N", ["Fix the contract"]),
        ("kern_verify_smt", {"smt": HARD, "timeout": 0.3}, "N", ["Nothing was measured"]),
        ("kern_verify_multi_belnap", {"contracts": [HOLDS, FAILS]}, "B", ["not a pass", "contract-2.smt2"]),
        ("kern_verify_multi_belnap", {"contracts": [HOLDS, VACUOUS]}, "N", ["Fix the contract"]),
        ("kern_verify_multi_belnap", {"contracts": [HOLDS, HOLDS]}, "T", ["2 proved"]),
        ("kern_verify_python", {"python_source": DOUBLE}, "T", ["source.py::double"]),
        ("kern_verify_python", {"python_source": DOUBLE.replace("x + x", "x")}, "F", ["double(x="]),
        ("kern_verify_python", {"python_source": RAISING}, "N", ["add `# @kern:raises ValueError`"]),
        ("kern_test", {"folder": "shop"}, "N", ["test_idle", "Fix the test"]),
        (
            "kern_test",
            {"folder": "shop", "tests": ["test_shop.py::test_real"]},
            "T",
            ["1 shown able to fail"],
        ),
        ("kern_test", {"folder": "shop", "keyword": "not idle"}, "T", ["1 passed"]),
        ("kern_prove", {"paths": ["shop"]}, "T", ["T shop/shop.py::double", "call kern_gate"]),
        ("kern_mutate", {"folder": "weak", "sources": ["shop.py"]}, "F", ["missed bugs", "injected: "]),
        ("kern_gate", {"folder": "shop"}, "N", ["1 proved", "Fix the test"]),
    ],
)
def test_each_verdict_is_a_result_that_says_what_to_fix(session, tool, arguments, verdict, said):
    report, text = session.report(tool, **arguments)
    assert (report["verdict"], text[:2]) == (verdict, f"{verdict}:")
    assert [each for each in said if each not in text] == []
    assert "kern_smoke" not in json.dumps([report, text])


def test_a_long_answer_is_cut_and_the_rest_can_be_read(session):
    report, _ = session.report("kern_verify_smt", smt=f"{X}{'(push)(assert (< x x))(check-sat)(pop)' * 60}")
    assert (len(report["claims"]), report["left_out"]["claims"]) == (10, 50)
    result = report["left_out"]["how"].split('"')[1]
    last = session.call("kern_more", result=result, line=60).structured_content
    assert (json.loads(last["text"])["verdict"], last["next"]) == ("T", None)


def test_a_bug_with_a_weakened_test_points_at_the_code_and_cannot_be_excused(tmp_path):
    code = "def may_take(amount):\n    return amount <= {}\n"
    test = "from shop import may_take\n\ndef test_limit():\n    assert not may_take({})\n"
    write(tmp_path, {"shop.py": code.format(2), "test_shop.py": test.format(3)})
    commit(tmp_path)
    arguments = ["-m", "kern", "mcp", "--root", str(tmp_path)]
    with connected(StdioServerParameters(command=sys.executable, args=arguments, env=os.environ)) as session:
        excuse = '[[acknowledged]]\nclaim = "test_shop.py"\nreason = "meant"\n'
        write(tmp_path, {"shop.py": code.format(10), "test_shop.py": test.format(30), "kern.toml": excuse})
        commit(tmp_path)
        report, text = session.report("kern_gate")
        compared, said = session.report("kern_diff")
    assert (compared["verdict"], "`may_take(3)` was False, and is now True" in said) == ("F", True)
    assert [each[:39] for each in compared["advice"]] == ["Your change makes a call behave differe"]
    assert (report["verdict"], report["claims"][0]["evidence"][0]["owner"]) == ("N", "code")
    assert report["advice"][0].startswith("Look for a bug in the code first, in shop.py.")
    assert "configuration was not used" in text
    assert not re.search("acknowledg|accept|waive|Fix the test", json.dumps([report, text]))


def test_verifying_python_runs_none_of_the_module(session, root):
    planted = root / "planted"
    report, _ = session.report("kern_verify_python", python_source=f"open({str(planted)!r}, 'w')\n{DOUBLE}")
    assert report["claims"][0]["name"] == "source.py::double"
    assert not planted.exists()


def test_a_syntax_error_comes_back_located(session):
    result = session.call("kern_verify_smt", smt=X + "(assert (> y 0))\n(check-sat)")
    assert result.is_error
    assert result.content[0].text.startswith("contract.smt2:2:12: error: ")
    assert result.meta["kern/place"] == {"path": "contract.smt2", "line": 2, "column": 12}
    assert "source.py:1:" in session.refusal("kern_verify_python", python_source="def (")


def test_a_made_up_test_report_is_no_contract(session):
    forged = '<testsuite><testcase name="a"/></testsuite>'
    assert "contract-1.smt2:1:" in session.refusal("kern_verify_multi_belnap", contracts=[forged])


@pytest.mark.parametrize("flag", ["trust_solver", "allow_vacuous"])
def test_a_caller_cannot_loosen_the_check(session, flag):
    assert f"no argument '{flag}'" in session.refusal("kern_verify_smt", smt=VACUOUS, **{flag: True})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("kern_test", {"folder": "../outside"}),
        ("kern_gate", {"folder": "/"}),
        ("kern_gate", {"folder": "door"}),
        ("kern_gate", {"folder": "linked"}),
        ("kern_gate", {"folder": "dangling"}),
        ("kern_test", {"folder": "."}),
        ("kern_prove", {"paths": ["shop", "../outside/test_secret.py"]}),
        ("kern_prove", {"paths": ["linked"]}),
        ("kern_prove", {"paths": ["importing/shop.py"]}),
        ("kern_mutate", {"folder": "shop", "sources": ["../door"]}),
        ("kern_test", {"folder": "shop", "tests": ["../door/test_secret.py::test_secret"]}),
    ],
)
def test_paths_stay_inside_the_root(session, tool, arguments):
    assert "outside the server's root" in session.refusal(tool, **arguments)


def test_a_folder_or_result_that_is_not_there_is_a_wrong_call(session):
    assert "this is not a folder" in session.refusal("kern_gate", folder="shop/shop.py")
    assert "no such result" in session.refusal("kern_more", result="0")


def test_a_comparison_needs_a_base(session):
    assert "no base commit" in session.refusal("kern_diff", folder="shop")


def test_a_test_name_is_never_an_option(session):
    assert "no such file" in session.refusal("kern_test", folder="shop", tests=["--basetemp=."])


def test_a_slow_call_reports_progress_blocks_nothing_and_dies_when_cancelled(session, server):
    stages = []

    async def note(_progress, _total, message):
        stages.append(message)

    slow = session.start("kern_verify_smt", progress=note, smt=HARD, timeout=600)
    assert eventually(lambda: any("solving" in each for each in stages))
    assert session.report("kern_verify_smt", smt=HOLDS)[0]["verdict"] == "T"
    assert not slow.done()
    solvers = solvers_under(server)
    slow.cancel()
    assert eventually(lambda: len(list(filter(is_running, solvers))) == len(solvers) - 1)
    assert session.report("kern_verify_smt", smt=FAILS)[0]["verdict"] == "F"


def test_cancelling_ends_the_projects_tests_and_leaves_no_files(session, root):
    slow = session.start("kern_test", folder="slow", timeout=600)
    pid = eventually(lambda: (root / "slow/pid").exists() and (root / "slow/pid").read_text())
    assert is_running(pid)
    slow.cancel()
    assert eventually(lambda: not is_running(pid))
    assert eventually(lambda: os.listdir(root.parent / "scratch") == [".keep"])


def test_warm_calls_start_no_process_and_keep_no_file_open(session, server):
    def held():
        session.report("kern_verify_smt", smt=HOLDS)
        return sorted(children(server)), len(os.listdir(f"/proc/{server}/fd"))

    held()
    assert [held() for _ in range(5)] == [held()] * 5


@contextmanager
def over_http(*flags):
    command = [sys.executable, "-m", "kern", "mcp", "--http", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.kill()


def test_http_is_on_loopback_and_runs_no_project_code():
    with over_http() as address, connected(address) as session:
        assert address.startswith("http://127.0.0.1:")
        assert set(session.tools()) == TEXT_TOOLS
        assert "Unknown tool" in session.refusal("kern_test")
        assert session.report("kern_verify_smt", smt=FAILS)[0]["verdict"] == "F"
        from_a_page = {"Origin": "http://page.example", "Content-Type": "application/json"}
        with pytest.raises(HTTPError, match="403"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                urllib.request.Request(address, b"{}", from_a_page)
            )


def test_http_runs_project_code_once_enabled(root):
    with over_http("--project-code", "--root", str(root)) as address, connected(address) as session:
        assert session.report("kern_test", folder="shop", keyword="real")[0]["verdict"] == "T"


def test_a_port_in_use_is_a_wrong_call():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["mcp", "--http", "--port", str(taken.getsockname()[1])])
    assert (result.exit_code, "already in use" in result.stderr) == (2, True)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "kern.frontends.mcp.server", None)
    result = CliRunner().invoke(main, ["mcp"])
    assert (result.exit_code, "pip install '.[mcp]'" in result.stderr) == (2, True)
