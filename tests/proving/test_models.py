"""Arguments from the solver meet the part of `requires` that it can read, and differ."""

import pytest

import kern
from kern.checking.questions import Models
from kern.proving.arguments import models
from kern.proving.pool import WorkerPair

PRELUDE = """from dataclasses import dataclass
@dataclass
class Box:
    size: tuple[int]
    lid: bool | None
def total(xs):
    found = 0
    for each in xs:
        found += each
    return found
"""


@pytest.fixture(scope="module")
def pair():
    yield (pair := WorkerPair(4096))
    pair.close()


@pytest.mark.parametrize(
    ("parameters", "condition", "unreadable", "count"),
    [
        ("a: int, b: int, unused: str", "a * 7 + b == 1000003", "True", 20),
        ("a: int, text", "0 <= a < 3", "text == str(a)", 3),
        ("box: Box", "box.size[0] == 99", "True", 3),
        ("xs: list[int]", "len(xs) > 1 and total(xs) == 777", "True", 20),
        ("xs: list[int]", "len(xs) == 15 and all(x == 4 for x in xs)", "True", 1),
        ("a: int", "a != a", "True", 0),
        ("text: str", "True", "text.encode()", 0),
    ],
)
def test_models(pair, tmp_path, parameters, condition, unreadable, count):
    source = f"{PRELUDE}# @kern:requires {condition} and {unreadable}\ndef f({parameters}): pass\n"
    (path := tmp_path / "m.py").write_text(source)
    exec(source, names := {})
    found = models(pair, Models(str(path), source.count("\n")), 120)
    assert len(found) == len(set(map(str, found))) == count
    assert all(eval(condition, names | {n: eval(text, names) for n, text in each.items()}) for each in found)


def test_the_solver_proposes_a_call_past_what_is_unsupported(tmp_path):
    body = "if hash(n) == 0.5: raise KeyError\n    return 1 // (7 * n - 3 * 20161 * 7)"
    (path := tmp_path / "m.py").write_text(f"# @kern:requires n > 0\ndef f(n: int):\n    {body}\n")
    assert kern.prove(path).claims[0].evidence[0].details["call"] == "f(n=60483)"
