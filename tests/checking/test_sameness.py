import pytest

from kern.checker.rejection import Rejected
from kern.checking.protocol import Case, Goal
from kern.checking.sameness import SamenessChecker
from kern.checking.versions import Compare, Followed, Link, Obstacle, Route, Version, Versions
from kern.verdict.evidence import Outcome
from tests.support.sameness import asked

LOOP = "def f(n: int):\n    t = «0¦{}»\n    for i in range(n): t = «t + i¦i + t»\n    return t > 100\n"
LINKS = (Link(0, "t", "t"), Link(0, "#i", "#i"))


def test_a_claim_needs_every_obligation_of_one_route(settle):
    checker = SamenessChecker(asked(LOOP.format(0)))
    parts = list(map(Case, range(checker.follow(0, Route(True, LINKS)).cases)))
    assert settle(checker, *parts) == [Outcome.UNKNOWN, Outcome.PROVED]
    checker.follow(0, Route(True))
    assert checker.conclusion(0).outcome is Outcome.UNKNOWN


@pytest.mark.parametrize(
    "links", [LINKS, LINKS[1:], (Link(0, "t", "#i"), *LINKS), (Link(0, "t", "#i"), Link(0, "#i", "t"))]
)
def test_no_links_prove_loops_that_differ(solve, links):
    checker = SamenessChecker(asked(LOOP.format(1)))
    cases = range(checker.follow(0, Route(True, links)).cases)
    assert not all("proof" in solve(checker, Case(each)) for each in cases)


def test_a_claim_with_no_route_is_not_proved():
    checker = SamenessChecker(asked(LOOP.format(0)))
    assert isinstance(checker.follow(0, Route()), Obstacle)
    assert checker.conclusion(0).outcome is Outcome.UNKNOWN
    for part in (Case(0), Case(-1), Goal.ANSWER):
        with pytest.raises(Rejected, match="no such obligation"):
            checker.obligation(0, part)


def test_a_proof_within_some_rounds_shows_nothing(solve, offer):
    checker = SamenessChecker(asked(LOOP.format(1)))
    assert checker.follow(0, Route(True, unrolling=2)).cases == 1
    entry = solve(checker, Case(0))
    assert ("proof" in entry, offer(checker, Case(0), entry)) == (True, Outcome.UNKNOWN)


def test_the_proof_of_one_edit_is_rejected_for_another(solve, offer):
    right, wrong = (SamenessChecker(asked(f"def f(a: int): return «a + a¦{n} * a»")) for n in (2, 3))
    for each in (right, wrong):
        each.follow(0, Route(True))
    with pytest.raises(Rejected):
        offer(wrong, Case(0), solve(right, Case(0)))


@pytest.mark.parametrize(
    "link", [Link(1, "t", "t"), Link(-1, "t", "t"), Link(0, "n", "t"), Link(0, "t", "n")]
)
def test_a_link_must_name_what_a_loop_changes(link):
    found = SamenessChecker(asked(LOOP.format(0))).follow(0, Route(True, (link,)))
    assert found == Obstacle("a link names what no loop changes")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("def f(«¦:»): pass", "m.py cannot be read"),
        ("def f(): pass\n#= lost.py::f", "lost.py cannot be read"),
        ("def f(): pass\n#= ../new/m.py::f m.py::f", "not in its revision"),
        ("def f(): pass\n#= /new/m.py::f m.py::f", "not in its revision"),
        ("def g(a=(f := 1)): pass", "no one plain `f`"),
        ("from lib import A\ndef f(): return A\n#: lib.py\nfrom m import A", "defined by itself"),
        ("def f(): return 1\n#= f.g", "no one plain `f.g`"),
    ],
)
def test_what_cannot_be_compared_is_an_obstacle(monkeypatch, text, why):
    monkeypatch.setattr("kern.checking.sameness._RECURSION_LIMIT", 1000)
    assert why in SamenessChecker(asked(text)).follow(0, Route()).reason


def test_two_files_of_one_folder_are_one_module_and_are_listed(tmp_path):
    for name, variable in (("old.py", "t"), ("new.py", "u")):
        (tmp_path / name).write_text(f"import lib\nSEEN = []\ndef f(): {variable} = SEEN")
    (tmp_path / "lib.py").write_text("X = 1")
    pair = Versions(Version("old.py", "f"), Version("new.py", "f"))
    checker = SamenessChecker(Compare(str(tmp_path), str(tmp_path), (pair,)))
    assert checker.follow(0, Route()) == Followed(1)
    old, new = checker.revisions()
    assert old[str(tmp_path / "lib.py")] == "X = 1"
    assert (str(tmp_path / "new.py") in new, str(tmp_path / "new.py") in old) == (True, False)
