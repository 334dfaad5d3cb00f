"""An experiment that goes otherwise than the real run shows nothing."""

import kern

CAN_LISTEN = """
        import socket
        try: CAN_LISTEN = socket.create_server(("127.0.0.1", 0)).close() is None
        except OSError: CAN_LISTEN = False
"""


def fates(report):
    return {claim.evidence[0].details["mutant"]["fate"] for claim in report.claims}


def test_a_refusal_on_import_leaves_mutants_unjudged(project):
    code = f"{CAN_LISTEN}        RATE = 2\n        def rate(): return RATE if CAN_LISTEN else 1 + 1"
    tests = "import shop\ndef test_rate(): assert shop.rate() == 2"
    report = kern.mutate(folder=project({"shop.py": code, "test_shop.py": tests}))
    assert fates(report) <= {"unjudged", "unreached"}
    assert "tries to use a socket" in report.claims[-1].evidence[0].message


def test_no_mutant_survives_a_test_that_skips_only_in_experiments(project):
    tests = """
        import tempfile, pytest, shop
        @pytest.mark.skipif("scratch" in tempfile.gettempdir(), reason="")
        def test_rate(): assert shop.rate() == 2
    """
    folder = project({"shop.py": "RATE = 2\ndef rate():\n    return RATE * 1", "test_shop.py": tests})
    assert fates(kern.mutate(folder=folder)) == {"unjudged"}


def test_state_that_an_earlier_fork_used_up_catches_nothing(project):
    code = """
        def total(lines):
            if lines is None:
                raise ValueError
            width = 80
            return sum(map(int, lines))
    """
    tests = "import shop\nCASES = open('cases')\ndef test_total(): assert shop.total(CASES) == 3"
    report = kern.mutate(folder=project({"shop.py": code, "test_shop.py": tests, "cases": "1\n2"}))
    assert {each.evidence[0].outcome for each in report.claims if each.line == 4} == {"errored"}


def test_a_probe_in_a_copy_hears_its_refusals_and_needs_no_log_file(project, tmp_path):
    code = "import logging\ndef one():\n    logging.warning('called')\n    return 1"
    tests = f"""
        import os, shop
        def test_idle(): shop.one()
        def test_writes(): assert os.system("echo > {tmp_path}/elsewhere") == 0 < shop.one()
    """
    folder = project({"shop.py": code, "test_shop.py": tests})
    idle, writes = (
        each.evidence[0] for each in kern.test(f"--log-file={tmp_path}/log", folder=folder).claims
    )
    assert idle.outcome == "vacuous"
    assert f"tries to change {tmp_path}/elsewhere" in writes.message


def test_a_contracts_rerun_goes_on_after_a_refusal_and_has_a_tmp_path(project, tmp_path):
    tests = """
        import socket, shop
        def test_refused(): assert socket.socket().close() is None and shop.price(1) == 2
        def test_refund(tmp_path): assert shop.price(-1) == -2
    """
    files = {
        "shop.py": "# @kern:ensures result >= 0\ndef price(x): return x * 2",
        "test_shop.py": tests,
        "pytest.ini": f"[pytest]\naddopts = -x --basetemp={tmp_path} --junitxml={tmp_path}/report.xml",
    }
    assert kern.gate(project(files), jobs=1).verdict == "B"


def test_calls_after_a_refusal_on_import_are_no_support(project):
    code = f"{CAN_LISTEN}        # @kern:ensures result > 0\n"
    code += "        def rate(x): return -x if CAN_LISTEN else x"
    tests = "import shop\ndef test_rate(): assert abs(shop.rate(2)) == 2"
    folder = project({"shop.py": code, "test_shop.py": tests, "kern.toml": 'requires = ["test"]'})
    assert kern.gate(folder, jobs=1).verdict == "N"


def test_a_probe_holds_no_lock_of_the_real_run_and_its_copy_has_the_sessions_items(project):
    tests = """
        import fcntl, shop
        fcntl.flock(HELD := open("pytest.ini"), fcntl.LOCK_EX | fcntl.LOCK_NB)
        def test_locks():
            HELD.close()
            fcntl.flock(open("pytest.ini"), fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert shop.withdraw(3, 1) == 2
        def test_idle(request):
            open("out", "w").write(request.session.items[0].name)
    """
    report = kern.test(folder=project({"test_shop.py": tests}))
    assert [each.evidence[0].outcome for each in report.claims] == ["passed", "vacuous"]
