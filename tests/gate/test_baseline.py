from dataclasses import replace

import pytest

from kern import Source
from kern.gate.baseline import Debts, loosenings
from kern.gate.conclusion import concluded
from kern.gate.options import open_project
from kern.project.configuration import Configuration, Debt
from kern.report.formats import render
from tests.support.reports import claim, observed, ran, report

BASELINE = """[baseline]
"t.py::old" = "test vacuous"
"t.py::slow" = "test timeout"
"a.py::f" = "proof unsupported"
"""
GOOD, OLD = ran("t.py::good"), ran("t.py::old", "vacuous")
UNSUPPORTED = observed("unsupported", source="proof", origin="a.py", part="a.py::f")


def alone(*evidence):
    return [claim(each.part, each) for each in evidence]


def function(*evidence):
    return claim("a.py::f", *evidence, requires=frozenset(["proof"]))


@pytest.fixture
def conclude(tmp_path):
    def run(*claims, baseline=BASELINE, probe=True, is_whole=False):
        project = open_project(tmp_path, (), {"config": Source(baseline, "kern.toml")})
        return concluded(
            report(*claims), replace(project, setup=replace(project.setup, probe=probe)), is_whole
        )

    return run


@pytest.mark.parametrize(
    ("claims", "verdict"),
    [
        (alone(GOOD, OLD), "T"),
        (alone(OLD), "N"),
        (alone(GOOD, ran("t.py::old[1]", "vacuous")), "N"),
        (alone(GOOD, ran("t.py::old", "errored")), "N"),
        (alone(GOOD, ran("t.py::old", "failed")), "F"),
        (alone(GOOD, ran("t.py::old", "skipped")), "T"),
        ([*alone(GOOD), claim("t.py::old", OLD, observed("failed", part="t.py::old", basis="history"))], "F"),
        (
            [*alone(GOOD), claim("t.py::old", OLD, observed("vacuous", part="t.py::old", change="gutted"))],
            "N",
        ),
        ([function(UNSUPPORTED, GOOD, OLD)], "T"),
        ([function(UNSUPPORTED, GOOD, ran("t.py::new", "vacuous"))], "N"),
        ([function(UNSUPPORTED, GOOD, observed("failed", origin="generated", part="a.py::f"))], "B"),
        (alone(GOOD, ran("t.py::old")), "N"),
        (alone(GOOD, ran("t.py::slow")), "T"),
        ([function(observed("proved", source="proof", part="a.py::f"))], "N"),
    ],
)
def test_it_excuses_only_what_it_lists_and_only_while_that_lasts(conclude, claims, verdict):
    assert conclude(*claims).verdict == verdict


def test_a_run_of_nothing_but_old_debts_says_why_it_is_n(conclude):
    assert "nothing is left to establish" in conclude(*alone(OLD)).warnings[0]


def test_an_entry_is_not_called_fixed_without_evidence(conclude):
    assert conclude(*alone(ran("t.py::old", finding=None)), probe=False)
    assert [each.name for each in conclude(*alone(ran("t.py::old", "failed"))).claims] == ["t.py::old"]


def test_entries_that_name_nothing_are_a_warning_unless_their_file_did_not_run(conclude):
    assert conclude(*alone(GOOD)).warnings == ()
    [warning] = conclude(*alone(GOOD), is_whole=True).warnings
    assert "a.py::f (proof unsupported) and 2 more" in warning
    assert (
        conclude(
            *alone(ran("t.py", "skipped")), function(UNSUPPORTED, ran("u.py::a")), is_whole=True
        ).warnings
        == ()
    )


def test_under_the_bases_configuration_a_change_may_remove_what_it_fixed(conclude, tmp_path):
    (tmp_path / "kern.toml").write_text(BASELINE)
    assert not conclude(*alone(ran("t.py::old")))
    (tmp_path / "kern.toml").write_text("[baseline]\n")
    assert conclude(*alone(ran("t.py::old")))


@pytest.mark.parametrize(
    "broken",
    [
        ran("pytest", "errored"),
        ran("t.py", "errored"),
        ran("t.py::unrun", "unknown", owner="harness"),
        ran("t.py::a", "errored", message="an import failed: numpy"),
    ],
)
def test_tests_that_could_not_run_are_never_excused(conclude, broken):
    assert Debts(report(*alone(broken))).owed() == set()
    assert not conclude(
        *alone(GOOD, broken), baseline=f'[baseline]\n"{broken.part}" = "test {broken.outcome}"'
    )


def test_a_check_sat_keeps_its_entry_when_its_line_moves():
    def owed(first, second):
        parts = [
            observed("proved", source="proof", part=first),
            observed("timeout", source="proof", part=second),
        ]
        return Debts(report(*alone(*parts))).owed()

    assert (
        owed("a.smt2:9", "a.smt2:10") == owed("a.smt2:3", "a.smt2:3#2") == {("a.smt2#2", "proof", "timeout")}
    )


def test_only_growth_loosens():
    def loosened(old, new, **former):
        old, new = (frozenset(Debt(name, "test", "vacuous") for name in each) for each in (old, new))
        return dict(loosenings(Configuration(baseline=old), Configuration(baseline=new), former))

    assert loosened("ab", "a") == loosened("a", "b", b="a") == {}
    assert loosened("a", "b") == {"kern.toml::baseline": "the baseline gained b (test vacuous)"}
    assert [name for name, _ in loosenings(Configuration(strict=True), Configuration(), {})] == [
        "kern.toml::strict"
    ]


def test_hundreds_of_old_debts_print_a_few_lines(conclude):
    weak = [ran(f"t.py::weak[{n}]", finding="undecided") for n in range(200)]
    old = [ran(f"t.py::old[{n}]", "vacuous") for n in range(300)]
    baseline = "[baseline]\n" + "".join(f'"{each.part}" = "test vacuous"\n' for each in old)
    done = conclude(*alone(GOOD, ran("t.py::smoke", finding="smoke"), *weak, *old), baseline=baseline)
    counted = (
        "202 passed (1 shown able to fail, 200 not shown, 1 smoke), 300 unmeasured (300 vacuous); 300 claims"
    )
    assert [name for name in ("text", "markdown", "html", "junit") if counted not in render(done, name)] == []
    assert done.to_dict()["tests"] == {"shown": 1, "not_shown": 200, "smoke": 1}
    assert len(render(done, "text").splitlines()) == 9
