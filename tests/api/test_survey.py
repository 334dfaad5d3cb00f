from click.testing import CliRunner

import kern
from kern.frontends.cli import main
from tests.support.projects import write

CODE = """
    import zlib

    def double(n: int) -> int:
        return 2 * n

    def _mean(total: int, count: int) -> int:
        return total // count

    def last(data: bytes) -> int:
        return zlib.compress(data)[8]

    def checked(n: int) -> int:
        if n < 0:
            raise ValueError(n)
        return n

    def stub() -> int: ...
"""


def test_a_survey_needs_no_contract(tmp_path, monkeypatch):
    files = {"m.py": CODE, "old.py": "print 1", "tests/helpers.py": CODE, "test_m.py": CODE}
    monkeypatch.chdir(write(tmp_path, files))
    report = kern.prove(".", survey=True)
    assert [(e["name"], e["within_reach"], e["crashes"]) for e in report.details["survey"]] == [
        ("m.py::double", True, False),
        ("m.py::_mean", True, True),
        ("m.py::last", False, True),
        ("m.py::checked", True, None),
    ]
    assert (report.details["survey"][2]["call"], report.warnings[0][:8]) == ("last(data=b'')", "old.py:1")
    monkeypatch.setattr(kern, "prove", lambda *_, **__: report)
    done = CliRunner().invoke(main, ["prove", "--survey", "."])
    assert done.stdout.startswith("4 functions: 2 can crash, 1 proved not to, 3 within the prover's reach\n")
    assert (done.exit_code, done.stdout.index(": last(") < done.stdout.index("_mean(")) == (1, True)
