"""Contracts before and after a change, compared with no test run."""

import pytest

from kern.gate.changes.contracts import Change, lost_contracts
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from kern.testing.runner.preparation import prepare
from tests.support.projects import write


def function(*conditions, above="", name="f", parameters="n: int", returns="int"):
    markers = "".join(f"# @kern:{each}\n" for each in conditions)
    return f"{above}\n{markers}def {name}({parameters}) -> {returns}:\n    return hex('{name}')\n"


def edited(text, old, new):
    assert old in text
    return text, text.replace(old, new)


LONG = "def big(x):\n    least = 5\n    if x > least:\n        return True\n    return False"
HELPED = function("ensures big(result)", above=LONG)
TEXTUAL = function("ensures ok(result)", above="def ok(x):\n    'Why.'\n    return oct(x).endswith('00')")
BOX = "from dataclasses import dataclass\n@dataclass\nclass Box:\n    size: int\n"
METHODS = BOX + "    def fits(self): return self.size > 1\n    def other(self): return 1"
BY_METHOD = function("ensures result.fits()", above=METHODS, returns="Box")
LISTED = function("ensures result in OK", above="OK = [1, 2]")
PAIR = function("ensures result == a - b", parameters="a: int, b: int")
OPTIONAL = function(
    "ensures result > 0", above=BOX.replace("size: int", "size: int = None"), parameters="b: Box"
)
STEPPED = function("requires by > 0", "ensures result > n", parameters="n: int, by: int = 1")
SPELT = """
import logging
def ok(x):
    if not x in (1, 2):
        digits = [c for c in str(x)]
        return '0' <= str(x) and 0 < x and x < 1e9
    else:
        return hash(x) > 0
"""
RESPELT = """
import logging
def ok(number: int) -> bool:
    logging.debug(f"checking {number}")
    if number not in (1, 2):
        figures: list[str] = [each for each in str(number)]
        return '0' <= str(number) and 0 < number < 1e9
    is_fine = hash(number) > 0
    return is_fine
"""
KEYWORDS = function("ensures ok(a=result, b=n)", above="def ok(a, b):\n    return oct(a) in oct(b)")
SHARED = TEXTUAL + "def small(x):\n    return x <= 9\n"
SHARED += "".join(function("requires small(n) and ok(n)", name=name) for name in "gh")
GUARDED = function(
    "ensures result > 0",
    above=BOX.replace("@data", "# @kern:invariant self.size > 1\n@data"),
    parameters="b: Box",
)
FUNCTIONS = {
    "long_helper": (*edited(HELPED, "least = 5", "least = 4"), "weakened"),
    "stricter_helper": (*edited(HELPED, "least = 5", "least = 6"), None),
    "rebound_helper": (*edited(HELPED, "# @kern", "big = bool\n# @kern"), "changed"),
    "unprovable_helper": (*edited(TEXTUAL, "'00'", "'0'"), "changed"),
    "respelt_helper": (
        function("ensures ok(result)", above=SPELT),
        function("ensures ok(result)", above=RESPELT),
        None,
    ),
    "helper_with_swapped_keywords": (
        *edited(KEYWORDS, "(a, b):\n    return oct(a) in oct(b)", "(b, a):\n    return oct(b) in oct(a)"),
        "changed",
    ),
    "shared_helper": (SHARED, SHARED.replace("<= 9", "< 10").replace("'00'", "'0'"), "changed"),
    "invariant_weaker": (*edited(GUARDED, "> 1", "> 0"), "changed"),
    "invariant_added": (*edited(GUARDED, "# @kern:invariant self.size > 1\n", "")[::-1], "changed"),
    "invariant_same": (*edited(GUARDED, "> 1", ">  1"), None),
    "docstring": (*edited(TEXTUAL, "Why.", "Because."), None),
    "imported": (*[function("ensures rules.small(result)", above="import rules")] * 2, "weakened"),
    "imported_same": (*[function("ensures same(result)", above="from rules import same")] * 2, None),
    "other_import": (
        *edited(function("ensures result > A", above="from rules import A"), "import A", "import B as A"),
        "weakened",
    ),
    "shadowed_builtin": (
        *edited(function("ensures abs(result) < 5"), "# @", "def abs(x): return 0\n# @"),
        "weakened",
    ),
    "longer_list": (*edited(LISTED, "[1, 2]", "[1, 2, 3]"), "weakened"),
    "shorter_list": (*edited(LISTED, "[1, 2]", "[1]"), None),
    "appended": (*edited(LISTED, "[1, 2]", "[1, 2]\nOK.append(3)"), "changed"),
    "method": (*edited(BY_METHOD, "size > 1", "size > 0"), "changed"),
    "class_constant": (
        *edited(
            function("ensures result.size < result.TOP", above=BOX + "    TOP = 1", returns="Box"),
            "= 1",
            "= 2",
        ),
        "changed",
    ),
    "other_method": (*edited(BY_METHOD, "return 1", "return 2"), None),
    "built": (
        *edited(function("ensures result != Box(0)", above=BOX, returns="Box"), "Box(0)", "Box(1)"),
        "changed",
    ),
    "field": (
        *edited(
            function("ensures result > b.size", above=BOX, parameters="b: Box"), "size: int", "size: bool"
        ),
        "changed",
    ),
    "alias": (
        *edited(function("ensures result > n", above="N = int", parameters="n: N"), "= int", "= bool"),
        "changed",
    ),
    "widened": (*edited(function("ensures result > 0"), "n: int", "n: int | None"), None),
    "none": (*edited(function("ensures result > 0"), "ensures", "ensures result is None or"), "weakened"),
    "returns": (function("ensures result >= 0"), function("ensures result <= 1", returns="bool"), "weakened"),
    "new_default": (
        function("ensures result > n"),
        function("requires by > 0", "ensures result > n * by", parameters="n: int, by: int = 1"),
        None,
    ),
    "beside_text": (*edited(function("ensures str(result) != '7' and result > 0"), "> 0", "> 1"), None),
    "renamed": (*edited(function("ensures result > 0", name="old"), "def old", "def new"), None),
    "swapped": (*edited(PAIR, "a: int, b: int", "b: int, a: int"), "changed"),
    "inserted": (*edited(PAIR, "a: int, b: int", "a: int, c: int = 0, b: int = 0"), "changed"),
    "shifted": (PAIR, function("ensures result == c - b", parameters="b: int, c: int"), "changed"),
    "before_star": (*edited(PAIR.replace("b: int", "b: int, *r"), "*r", "c: int = 0, *r"), "changed"),
    "default_ruled_out": (*edited(STEPPED, "= 1", "= 0"), "changed"),
    "default_still_allowed": (*edited(STEPPED, "= 1", "= 2"), None),
    "default_promised": (*edited(STEPPED.replace("> n", "> by"), "= 1", "= 2"), "changed"),
    "default_respelt": (*edited(STEPPED.replace("> n", "> by"), "= 1", "= 2 - 1"), None),
    "default_constant": (*edited("BY = 1" + STEPPED.replace("= 1", "= BY"), "= 1", "= 0"), "changed"),
    "longer_result": (
        function("ensures result == (n, n)", returns="tuple[int, int]"),
        function("ensures result[0] == n == result[1]", returns="tuple[int, int, int]"),
        "weakened",
    ),
    "appended_parameter": (*edited(PAIR, "b: int", "b: int, c: int = 0"), None),
    "swapped_keywords": (*edited(PAIR.replace("(a:", "(*, a:"), "a: int, b: int", "b: int, a: int"), None),
    "field_no_longer_none": (*edited(OPTIONAL, "int = None", "int = 0"), "changed"),
    "field_now_none": (*edited(OPTIONAL, "int = None", "int = 0")[::-1], None),
    "imported_field": (
        *[function("ensures result > 0", above="from rules import Crate", parameters="c: Crate")] * 2,
        "changed",
    ),
    "decoy": (function("ensures result > 0", name="pay"), function(name="pay"), "removed"),
}

ERRORS = "class Refused(ValueError): pass\nclass Empty(Refused): pass\n"
GUARD = "    if n < 0: raise ValueError\n    return n\n"
CHECKED = "def check(n):\n    if n < 0: raise Empty\n"
METHOD = """class A:
    # @kern:ensures result
    def f(self): return self.g()
    def g(self): raise KeyError
"""


def exits(*markers, body=GUARD):
    lines = "".join(f"# @kern:{each}\n" for each in ("ensures result >= 0", *markers))
    return f"{ERRORS}{CHECKED}{lines}def f(n: int) -> int:\n{body}"


def raises(*texts, body=GUARD):
    return exits(*(f"raises {each}" for each in texts), body=body)


FUNCTIONS |= {
    "diverges": (exits(), exits("diverges"), "weakened"),
    "ends": (exits("diverges"), exits(), None),
    "another_class": (raises("ValueError"), raises("ValueError", "KeyError"), "weakened"),
    "wider_class": (raises("Refused"), raises("ValueError"), "weakened"),
    "narrower_class": (raises("ValueError"), raises("Empty"), None),
    "aliased_class": (
        *edited(raises("Refused"), "class Refused(ValueError): pass", "Refused = Exception"),
        "weakened",
    ),
    "documented_class": (*edited(raises("Empty"), "(Refused): pass", "(Refused): code = 1"), None),
    "lost_base": (*edited(raises("Refused"), "(ValueError)", "(BaseException)"), "weakened"),
    "narrower_base": (*edited(raises("Refused"), "(ValueError)", "(UnicodeError)"), None),
    "always_raises": (raises("ValueError"), raises("ValueError if True"), "weakened"),
    "same_class": (raises("IOError"), raises("OSError"), None),
    "no_longer_raises": (raises("ValueError"), raises(), None),
    "gains_if": (raises("ValueError"), raises("ValueError if n < 0"), None),
    "drops_if": (raises("ValueError if n < 0"), raises("ValueError"), "weakened"),
    "drops_marker": (raises("ValueError if n < 0"), raises(), "weakened"),
    "wider_if": (raises("ValueError if n < 0"), raises("ValueError if n <= 0"), "weakened"),
    "narrower_if": (raises("ValueError if n < 0"), raises("ValueError if n < -1"), "weakened"),
    "equal_if": (raises("ValueError if n < 0"), raises("ValueError if not n > -1"), None),
    "split_if": (raises("ValueError if n != 0"), raises("Empty if n < 0", "Refused if n > 0"), None),
    "swapped_if": (
        raises("KeyError if n < 0", "Refused if n > 0"),
        raises("KeyError if n > 0", "Refused if n < 0"),
        "weakened",
    ),
    "unprovable_if": (raises("ValueError if oct(n) < 'a'"), raises("ValueError if oct(n) < 'b'"), "changed"),
    "ensures_becomes_raises": (
        exits("raises ValueError", "ensures n >= 0"),
        raises("ValueError if n < 0"),
        None,
    ),
    "upgrade": (raises(), raises("ValueError"), None),
    "upgrade_with_if": (raises(), raises("ValueError if n < 0"), None),
    "upgrade_of_a_caller": (
        *(raises(*m, body="    check(n)\n    return n\n") for m in ([], ["Refused"])),
        None,
    ),
    "upgrade_of_a_method": (*edited(METHOD, "    def f", "    # @kern:raises KeyError\n    def f"), None),
    "upgrade_and_edit": (
        raises(),
        raises("ValueError", body=GUARD.replace("return n", "return n + 1")),
        None,
    ),
    "upgrade_too_wide": (raises(), raises("Exception"), "weakened"),
    "stub": (raises(), raises("NotImplementedError", body="    raise NotImplementedError\n"), "weakened"),
    "stub_of_an_old_class": (raises(), raises("ValueError", body=GUARD.replace("n < 0", "n")), "weakened"),
    "stub_in_a_helper": (
        raises(body="    check(n)\n    return n\n"),
        raises("Empty", body="    check(n)\n    return n\n").replace("n < 0", "n"),
        "weakened",
    ),
    "stub_of_a_method": (
        METHOD,
        METHOD.replace("    def f", "    # @kern:raises KeyError\n    def f").replace(
            "return self.g()", "raise KeyError"
        ),
        "changed",
    ),
    "old_of_an_int": (function("ensures result > n"), function("ensures result > old(n) + 1"), None),
    "old_of_a_list": (
        *edited(
            function("ensures result == old(len(xs))", parameters="xs: list[int]"), "old(len(xs))", "len(xs)"
        ),
        "changed",
    ),
    "true_on_entry": (
        function("requires len(xs) > 0", "ensures len(xs) > 0", parameters="xs: list[int]"),
        function("requires len(xs) > 0", parameters="xs: list[int]"),
        "weakened",
    ),
}

SCRIPT = """(set-logic QF_LIA)(declare-const x Int)
(define-fun step ((n Int)) Int (+ n 1))
(define-fun after () Int (step x))
(assert (>= x 0))
(assert (! (not (> after x)) :named goal))
(check-sat)"""
TWO = "(declare-const x Int)(push)(assert (< (* x x) 0))(check-sat)(pop)(assert (< (abs x) 0))(check-sat)"
ROLE = "(declare-datatype R ((a) (b) (c)))"
ROLES = f"{ROLE}(declare-const x R)(assert (distinct x x))(check-sat)"
STEP = "(define-fun step ((n Int)) Int (+ n 1))"
SCRIPTS = {
    "respelt": (*edited(ROLES, ROLE, "(declare-datatypes ((R 0)) (((a) (b) (c))))"), None),
    "respelt_smaller": (*edited(ROLES, ROLE, "(declare-datatypes ((R 0)) (((a) (b))))"), "changed"),
    "smaller_in_a_group": (
        *edited(ROLES, ROLE, "(declare-datatypes ((S 0) (R 0)) (((s)) ((d))))"),
        "changed",
    ),
    "sort_becomes_datatype": (*edited(ROLES, ROLE, "(declare-sort R 0)")[::-1], "changed"),
    "becomes_recursive": (
        *edited(SCRIPT, STEP, "(define-funs-rec ((step ((n Int)) Int)) ((+ n 2)))"),
        "changed",
    ),
    "renamed_variable": (*edited(SCRIPT, STEP, STEP.replace(" n ", " m ").replace("(n ", "(m ")), None),
    "new_constant": (
        *edited(SCRIPT, "(assert (>= x 0))", "(declare-const y Int)(assert (> x y 0))"),
        "changed",
    ),
    "assumes_more": (*edited(SCRIPT, "(>= x 0)", "(> x 0)"), "weakened"),
    "assumes_less": (*edited(SCRIPT, "(>= x 0)", "(>= x (- 1))"), None),
    "weaker_goal": (*edited(SCRIPT, "(> after x)", "(>= after x)"), "weakened"),
    "stronger_goal": (*edited(SCRIPT, "(> after x)", "(= after (+ x 1))"), None),
    "true_goal": (*edited(SCRIPT, "(> after x)", "(= x x)"), "weakened"),
    "other_definition": (*edited(SCRIPT, "(+ n 1)", "(+ n 2)"), "changed"),
    "equal_definition": (*edited(SCRIPT, "(+ n 1)", "(+ 1 n)"), None),
    "fixed_constant": (*edited(SCRIPT, "(declare-const x Int)", "(define-const x Int 3)"), "changed"),
    "other_sort": (*edited(TWO, " x Int)", " x Real)"), "changed"),
    "comment": (*edited(SCRIPT, "(check-sat)", "; (check-sat)\r\n( check-sat )"), None),
    "early_exit": (*edited(TWO, "(pop)", "(pop)(exit)"), "removed"),
    "no_pop": (*edited(TWO, "(pop)", ""), "weakened"),
    "one_more": (*edited(TWO, "(pop)", "(pop)(push)(assert (distinct x x))(check-sat)(pop)"), None),
    "unreadable_base": ("(assert (x) (check-sat) (pop x) ()", SCRIPT, "uncompared"),
    "base_asked_nothing": ("(declare-const x Int)", SCRIPT, None),
}
RULES = "A = 1\nB = 0\ndef same(x): return x > 1\ndef small(x): return x < LIMIT\nLIMIT = 5\n"
RULES += "UNSET = None\n" + BOX.replace("Box", "Crate").replace("size: int", "size: int = UNSET")
CASES = {f"{name}.py": each for name, each in FUNCTIONS.items()}
# A name of its own in each, or one script would count as having moved to another.
CASES |= {f"{n}.smt2": (*(t.replace(" x", f" x{n}") for t in (a, b)), c) for n, (a, b, c) in SCRIPTS.items()}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    moving = function("ensures result > 0", name="moves")
    others = (
        {"rules.py": RULES, "here.py": moving, "here.smt2": TWO},
        {
            "rules.py": RULES.replace("= 5", "= 6").replace("= None", "= 0"),
            "there.py": moving,
            "there.smt2": TWO,
        },
    )
    others[1]["unused.py"] = function("ensures result > 0", name="pay")
    texts = [{file: each[side] for file, each in CASES.items()} | others[side] for side in (0, 1)]
    changed = {file for file in texts[0] | texts[1] if texts[0].get(file) != texts[1].get(file)}
    base, now = (
        Inventory(Tree(write(tmp_path_factory.mktemp("side"), each)), Configuration()) for each in texts
    )
    setup = prepare((), now.tree.root, None, (), 60, 4096, 1, None)
    flags = lost_contracts(Change(base, now, changed, "main"), setup)
    assert len({each.part.partition("::")[0] for each in flags}) == len(flags)
    return {each.part.partition("::")[0]: each for each in flags}


@pytest.mark.parametrize("file", CASES)
def test_a_contract_is_flagged_unless_it_is_as_strong(found, file):
    flag = found.get(file)
    assert (flag and flag.details["change"]) == CASES[file][2], flag and flag.message


def test_a_contract_may_move_to_another_file(found):
    assert found.keys() <= CASES.keys()


def test_the_witness_is_what_was_lost(found):
    assert found["long_helper.py"].details["witness"] == {"result": "5"}
    assert int(found["stub_of_an_old_class.py"].details["witness"]["n"]) > 0
    assert found["assumes_more.smt2"].details["witness"] == {"xassumes_more": "0"}


def test_a_helper_is_named_with_its_line(found):
    flag = found["shared_helper.py"]
    assert (flag.part, flag.details["line"]) == ("shared_helper.py::ok", 3)
    assert "shared_helper.py::f, shared_helper.py::g, shared_helper.py::h" in flag.message
    assert "through `big` (long_helper.py:2)" in found["long_helper.py"].message
