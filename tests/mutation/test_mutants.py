import ast
import bisect
import calendar
import inspect
import textwrap

import pytest

from kern.mutation.mutants import mutants_of

AWKWARD = """
def f(a, b, é="é"):
    "Docs."
    x = é and a * b ** 2 if not a else -1 .real
    y = (a +
         b) * -(a - b)
    print(a,
          b); z = 1
    if a < b <= 3: return [
        x, y]
    return lambda: (yield), f"{a + 1}", a[1:-1], *b
"""


def changes(body):
    text = "def f(a, b):\n" + textwrap.indent(body, "    ")
    return {each.diff.rpartition("\n+")[2].strip() for each in mutants_of("f.py", text)}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("c = a < b", {"c = a <= b", "c = a >= b"}),
        ("c = a * b + a", {"c = a * b - a", "c = (a // b) + a"}),
        ("if a: a = b", {"if not a: a = b"}),
        ("return max(a)", {"return None", "return min(a)"}),
        ("raise ValueError('no')", {"pass"}),
        ("a.x = True", {"pass", "a.x = False"}),
        ("c: list[1] = 'é'", {"c: list[1] = 'é?'"}),
        ("require(a, 'no good')", {"pass"}),
        ("require(a, 'key')", {"pass", "require(a, 'key?')"}),
        ("c = a + 1  # pragma: no mutate", set()),
        ("'Docs.'; assert a > 1; logger.info('a', 1)", set()),
    ],
)
def test_the_faults_in_a_statement(body, expected):
    assert changes(body) == expected


@pytest.mark.parametrize("text", [AWKWARD, inspect.getsource(bisect), inspect.getsource(calendar.Calendar)])
def test_each_mutant_parses_differs_and_keeps_its_lines(text):
    mutants, original = mutants_of("f.py", text), ast.dump(ast.parse(text))
    assert len(mutants) > 20
    for mutant in mutants:
        changed = text[: mutant.start] + mutant.new + text[mutant.end :]
        assert ast.dump(ast.parse(changed)) != original
        assert changed.count("\n") == text.count("\n")


def test_only_the_given_lines_are_mutated():
    assert {each.line for each in mutants_of("f.py", AWKWARD, {4})} == {4}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("VAT = {'FR': Decimal('0.20')}", {"Decimal('1.20')"}),
        ("BREAKS = [(100, 'big')]", {"101", "'big?'"}),
        ("class Limits: hour = 60 * 2", {"61", "3", "60 // 2"}),
        ("def f(unit='kg'): pass", {"'kg?'"}),
        ("__all__ = ['f']; log = getLogger('shop'); Kind: TypeAlias = 'int'; register('a', 1)", set()),
    ],
)
def test_tables_are_mutated_only_on_changed_lines(line, expected):
    assert {each.new.strip("()") for each in mutants_of("f.py", line, {1})} == {
        e.strip(")") for e in expected
    }
    assert mutants_of("f.py", line) == []


def test_a_long_table_has_few_mutants_from_end_to_end():
    found = [int(each.old) for each in mutants_of("f.py", f"TABLE = {list(range(1000))}", {1})]
    assert (len(found), found[0], found[-1]) == (50, 0, 980)
