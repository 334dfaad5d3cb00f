"""GitHub's side of a workflow: a mock Checks API on loopback, and shallow checkouts."""

import base64
import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.projects import write

TOKEN = "made-up-token-for-the-mock"
BASIC = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
AWKWARD = 'it\'s "$(touch ran)" `touch ran` ::error::a,b 100%'

CONTRACTS = {
    "T": "(declare-const x Int)\n(assert (< x x))\n(check-sat)\n",
    "F": "(declare-const x Int)\n(assert (= x 7))\n(check-sat)\n",
    "B": "(set-info :status sat)\n(assert false)\n(check-sat)\n",
    "vacuous": "(declare-const x Int)\n(assert (< x x))\n(assert (= x 1))\n(check-sat)\n",
    "ill-formed": "(declare-const x Int)\n(assert (< x y))\n(check-sat)\n",
}
WAIVER = '[[tool.kern.waivers]]\nclaim = "spec.smt2"\nreason = "trust me"\nverdicts = ["F"]\n'
FINE = {"spec.smt2": CONTRACTS["T"], "other.smt2": CONTRACTS["T"]}
BANK = {
    "bank.py": "def fee(amount):\n    return amount // 10\n",
    "test_bank.py": "from bank import fee\n\ndef test_fee():\n    assert fee(50) == 5\n",
}
UNPROVABLE = "# @kern:ensures result > x\ndef after(x: int) -> int:\n    return x + 2 + abs(hash(x))\n"
FLAKY = """
    import os
    from bank import fee

    def test_flaky():
        assert fee(50) == (4 if os.environ["ATTEMPT"] == "1" else 5)
"""
# A project's test that fails if it was handed the mock's token, or a way to talk to the runner.
WITHHELD_TEST = f"""
    import os, pathlib, pytest, subprocess
    from bank import fee

    @pytest.mark.kern_smoke
    def test_nothing_is_inherited():
        own, kerns = (pathlib.Path(f"/proc/{{each}}/environ").read_text() for each in ("self", os.getppid()))
        git = subprocess.check_output(["git", "config", "--local", "--list"], text=True)
        for word in {[TOKEN[::-1], BASIC[::-1]]}:
            assert word[::-1] not in own + kerns + git
        for name in ("OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY"):
            assert f"GITHUB_{{name}}=" not in own + kerns
        assert os.readlink(f"/proc/{{os.getppid()}}/fd/1").endswith("measure.log")
        assert os.environ["PROJECT_SETTING"] == "kept"
        assert fee(50) == 5
"""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/graphql":
            self._reviews(body)
            return
        self.server.requests.append(
            {"path": self.path, "authorization": self.headers["Authorization"], **body}
        )
        status, headers = self.server.answers.pop(0) if self.server.answers else (_status(body), {})
        self.server.posted += [self.server.requests[-1]] * (status == 201)
        self._answer(status, headers)

    def _reviews(self, asked):
        """Two on a page."""
        start, known = int(asked["variables"]["after"] or 0), self.server.pull_request
        self.server.queries.append(asked)
        more = {"hasNextPage": start + 2 < len(known["reviews"]), "endCursor": str(start + 2)}
        page = known | {"reviews": {"pageInfo": more, "nodes": known["reviews"][start : start + 2]}}
        is_allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        answer = (
            {"data": {"repository": {"pullRequest": page}}} if is_allowed else {"errors": [{}], "data": None}
        )
        self._answer(200, {})
        self.wfile.write(json.dumps(answer).encode())

    def do_GET(self):
        self.server.requests.append(
            {"path": self.path, "authorization": self.headers.get_all("Authorization")}
        )
        self._answer(404, {})

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def _status(body):
    """By the limits that GitHub documents."""
    output = body["output"]
    is_valid = (
        body["name"]
        and body["head_sha"]
        and body["conclusion"] in ("success", "failure", "neutral")
        and len(output["summary"].encode()) <= 65535
        and len(output["annotations"]) <= 50
        and all(
            each["path"]
            and each["start_line"] == each["end_line"] > 0
            and each["annotation_level"] in ("notice", "warning", "failure")
            and len(each["title"]) <= 255
            for each in output["annotations"]
        )
    )
    return 201 if is_valid else 422


@contextmanager
def mock_api():
    """Gives its `answers` first, as (status, headers). `posted` has the check runs that it took."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.posted, server.answers = [], [], []
        server.queries, server.pull_request = [], {"author": {"login": "author"}, "reviews": []}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def committed(origin, files):
    git(write(origin, files), "add", "--all")
    git(origin, "commit", "--allow-empty", "--message", "change")
    return git(origin, "rev-parse", "HEAD")


def pull_request(origin, base, change, meanwhile=None):
    """The event, and GitHub's merge commit. `meanwhile` lands on the base after the event was sent."""
    origin.mkdir()
    git(origin, "init", "--initial-branch=main")
    base_sha = committed(origin, base)
    git(origin, "checkout", "-b", "change")
    committed(origin, change)
    head_sha = committed(origin, {})
    git(origin, "checkout", "main")
    if meanwhile:
        committed(origin, meanwhile)
    git(origin, "checkout", "-b", "merge")
    git(origin, "merge", "--no-ff", "--no-edit", "change")
    event = {
        "pull_request": {"number": 1, "base": {"sha": base_sha, "ref": "main"}, "head": {"sha": head_sha}}
    }
    return event, git(origin, "rev-parse", "HEAD")


def check_out(origin, commit, workspace, server):
    """One commit deep, with the token left in git's configuration."""
    workspace.mkdir(exist_ok=True)
    git(workspace, "init")
    git(workspace, "remote", "add", "origin", origin.as_uri())
    git(workspace, "fetch", "--depth=1", "origin", commit)
    git(workspace, "checkout", "--detach", commit)
    git(workspace, "config", f"http.{server}/.extraheader", f"AUTHORIZATION: basic {BASIC}")
