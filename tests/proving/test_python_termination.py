"""Which loops are shown to end. CPython runs each one, so the labels are checked too."""

import itertools
import json
import sys
from textwrap import indent

import pytest

import kern
from kern.proving import hints

# By name: `requires`, and a body over a, b, c and xs.
ENDS = {
    "count_up": ("True", "while a < b: a += 1"),
    "second_conjunct": ("True", "while c != 0 and a >= b: a -= 2"),
    "negated": ("True", "while not a >= b: a += 1"),
    "chained": ("True", "while 0 <= a < len(xs): a += 1"),
    "meets_its_bound": ("a <= b", "while a != b: a += 1"),
    "by_twos": ("a >= 0 and a % 2 == 0", "while a != 0: a -= 2"),
    "given_step": ("c > 0", "while a >= c: a -= c"),
    "halving": ("True", "while a > 1: a //= 2"),
    "digits": ("a >= 0", "while a: a //= 10"),
    "bits": ("a >= 0", "while a: a >>= 1"),
    "odd_part": ("a > 0", "while a % 2 == 0: a //= 2"),
    "doubling": ("True", "c = 1\nwhile c < a: c *= 2"),
    "euclid": ("True", "while b: a, b = b, a % b"),
    "subtraction": ("a > 0 and b > 0", "while a != b:\n    if a > b: a -= b\n    else: b -= a"),
    "root": ("True", "c = 0\nwhile (c + 1) * (c + 1) <= a: c += 1"),
    "weekday": ("True", "while a % 7 >= 5: a += 1"),
    "ring": ("0 <= a < 12 and 0 <= b < 12", "while a != b: a = (a + 1) % 12"),
    "fibonacci": ("True", "a, b = 0, 1\nwhile b < c: a, b = b, a + b"),
    "two_pointers": ("True", "while a < b:\n    if c: a += 1\n    else: b -= 1"),
    "bisection": (
        "True",
        "while a <= b:\n    m = (a + b) // 2\n    if m < c: a = m + 1\n    else: b = m - 1",
    ),
    "merge": ("True", "while a < c and b < c:\n    if a < b: a += 1\n    else: b += 1"),
    "either": ("True", "while a > 0 or b > 0:\n    if a > 0: a -= 1\n    else: b -= 1"),
    "breaks": ("True", "while True:\n    if a > b: break\n    a += 1"),
    "flag": ("True", "done = False\nwhile not done:\n    a += 1\n    if a >= b: done = True"),
    "helper_test": ("True", "while is_below(a, b): a += 1"),
    "in_a_helper": ("True", "drain(a)\nfor i in range(3): drain(b + i)"),
    "nested": ("True", "while a < b:\n    while a < b and a % 3: a += 1\n    a += 1"),
    "clock": ("True", "while a > 0:\n    if b > 0: b -= 1\n    else: a, b = a - 1, c"),
    "sentinel": (
        "len(xs) > 0 and xs[-1] == 0",
        "i = 0\n# @kern:invariant 0 <= i < len(xs)\nwhile xs[i] != 0: i += 1",
    ),
    "quantified": (
        "all(x > 0 for x in xs)",
        "i, s = 0, 1\n# @kern:invariant all(x > 0 for x in xs)\nwhile i < len(xs): i, s = i + s, s + 1",
    ),
    "declared": ("True", "# @kern:decreases 3 * b - a\nwhile is_below(a, 3 * b): a, b = a + 4, b + 1"),
    "declared_tuple": (
        "True",
        "# @kern:decreases a, b\nwhile a > 0:\n    if b > 0: b -= 1\n    else: a, b = a - 1, c",
    ),
    "declared_negative": ("True", "# @kern:decreases -a\nwhile a < b: a += 1"),
}
HANGS = {
    "skips_its_bound": ("a <= b", "while a != b: a += 2"),
    "past_its_bound": ("True", "while a != b: a += 1"),
    "negative_digits": ("True", "while a: a //= 10"),
    "zero_step": ("c >= 0", "while a < b: a += c"),
    "zero_doubling": ("c >= 0", "while c < a: c *= 2"),
    "continues": ("True", "while a < b:\n    if a == c: continue\n    a += 1"),
    "off_the_ring": ("True", "while a != b: a = (a + 1) % 12"),
    "chases": ("True", "while a < b: a, b = a + 1, b + 1"),
    "seesaw": (
        "True",
        "while a > 0 and b > 0:\n    if a > b: a, b = a - 1, b + 1\n    else: a, b = a + 1, b - 1",
    ),
    "stuck_bisection": ("True", "while a < b:\n    m = (a + b) // 2\n    if m < c: a = m\n    else: b = m"),
    "inner_undoes": ("True", "while a < b:\n    a += 1\n    while a > c: a -= 1"),
    "for_undoes": ("True", "while a < b:\n    a += 1\n    for _ in xs: a -= 1"),
    "second_loop": ("True", "while a > 0: a -= 1\nwhile a: a -= 1"),
    "in_a_helper": ("a >= 0", "for i in range(2): to_zero(a - i)"),
    "before_a_raise": ("True", "to_zero(a)\nraise ValueError"),
    "false_variant": ("True", "# @kern:decreases b\nwhile a < b: pass"),
    "unbounded_variant": ("True", "# @kern:decreases a\nwhile a != b: a -= 1"),
    "rising_tuple": ("True", "# @kern:decreases a, 9 - a\nwhile a > 0: a = a % 2 + 1"),
}
HELPERS = """\
def is_below(x, y): return x < y
def drain(n):
    while n > 0: n -= 1
def to_zero(n):
    while n != 0: n -= 1
"""
LOOPS = {f"ends_{k}": v for k, v in ENDS.items()} | {f"hangs_{k}": v for k, v in HANGS.items()}
SOURCE = HELPERS + "".join(
    f"# @kern:requires {requires}\n# @kern:raises ValueError\n"
    f"def {name}(a: int, b: int, c: int, xs: list[int]):\n{indent(body, '    ')}\n"
    for name, (requires, body) in LOOPS.items()
)


@pytest.fixture(scope="module")
def evidence():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hints, "_EFFORT_FOR_A_SECOND", 25_000)  # Each loop that hangs would use all of it.
        claims = kern.prove(kern.Source(SOURCE, "loops.py"), allow_vacuous=True, search=False).claims
    return {claim.name.split("::")[1]: claim.evidence[0] for claim in claims}


def hangs_in_cpython(name):
    defined = {}
    exec(SOURCE, defined)
    requires = compile(LOOPS[name][0], "requires", "eval")

    def count(*_):
        if next(lines) > 500:
            raise TimeoutError
        return count

    for values in itertools.product((-1, 0, 1, 4), (-1, 1, 2, 6), (0, 1, 3), ([], [2, 0])):
        if eval(requires, dict(zip(("a", "b", "c", "xs"), values, strict=True))):
            lines, tracer = itertools.count(), sys.gettrace()
            sys.settrace(count)
            try:
                defined[name](*values)
            except TimeoutError:
                return True
            finally:
                sys.settrace(tracer)
    return False


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_is_proved_only_if_it_ends(evidence, name):
    ends, found = name.startswith("ends"), evidence[name]
    assert hangs_in_cpython(name) != ends
    assert (found.outcome, found.owner) == (("proved", None) if ends else ("unknown", "contract")), (
        found.message
    )
    assert found.details["terminates"] == ends


def test_it_says_which_loop_and_what_to_add(evidence):
    line = SOURCE[: SOURCE.index("while a: a -= 1")].count("\n") + 1
    message = evidence["hangs_second_loop"].message
    assert all(words in message for words in (f"line {line} ", "@kern:decreases", "@kern:diverges"))
    assert "decreases b may not fall" in evidence["hangs_false_variant"].message


DIGITS = "# @kern:requires n >= 0\ndef f(n: int):\n    while n: n //= 10\n"


@pytest.mark.parametrize(
    ("tamper", "verdict"),
    [
        (lambda entry: None, "T"),
        (lambda entry: entry.pop("termination 0"), "N"),
        (lambda entry: entry.pop("hints"), "N"),
        (lambda entry: entry["hints"].pop(), "N"),
        (lambda entry: entry["hints"].pop(0), "N"),
        (lambda entry: entry.update({"termination 0": entry["answer"]}), "N"),
        (lambda entry: entry["hints"][-1].__setitem__(2, "-n"), "N"),
    ],
)
def test_the_certificate_must_prove_termination(tmp_path, tamper, verdict):
    source, file = kern.Source(DIGITS, "digits.py"), tmp_path / "digits.cert"
    kern.prove(source, certificate=file)
    certificate = json.loads(file.read_text())
    tamper(certificate["claims"][0])
    file.write_text(json.dumps(certificate))
    assert kern.check(source, file).claims[0].verdict == verdict
