from dataclasses import replace

import kern
from kern.bundle.write import write_bundle
from kern.gate.abridging import abridged
from kern.report.formats import render
from tests.support.reports import claim, observed, ran, report


def shared(size):
    tests = [ran(f"t.py::a[{n}]", "vacuous" if n % 5 else "passed") for n in range(10 * size)]
    return [claim(f"f{n}", *tests) for n in range(size)]


def test_a_report_grows_with_contracts_plus_tests():
    small, large = (len(render(report(*abridged(shared(size))), "json")) for size in (5, 50))
    assert large < 12 * small


def test_no_verdict_count_or_observation_is_lost(tmp_path):
    first, *others = shared(8)
    late = first.evidence[-5].part
    doubted = (*first.evidence, observed("failed", part=late, basis="history"))
    claims = [replace(first, waiver="old"), *(replace(each, evidence=doubted) for each in others)]
    short = abridged(claims)
    assert [(c.verdict, c.join) for c in short] == [(c.verdict, c.join) for c in claims]
    assert short[1].evidence == doubted
    assert short[2].elsewhere == {"passed": 5, "vacuous": 54}
    assert "| failed, 64 vacuous, 16 passed |" in render(report(short[2]), "markdown")
    write_bundle(tmp_path / "a.zip", report(*short), [])
    checked = kern.check(tmp_path / "a.zip")
    assert (checked.counts, checked.claims[2].elsewhere) == (report(*claims).counts, short[2].elsewhere)
