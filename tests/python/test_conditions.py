import ast

from kern.python.conditions import conjuncts, names_in, without_old


def parsed(text):
    return ast.parse(text, mode="eval").body


def test_conjuncts_come_in_order_and_stop_at_any_other_operator():
    found = conjuncts(map(parsed, ["a and (b and c.d)", "e or f and g"]))
    assert list(map(ast.unparse, found)) == ["a", "b", "c.d", "e or (f and g)"]
    assert names_in(*found[1:3]) == {"b", "c"}


def test_only_old_of_one_expression_is_dropped_and_from_a_copy():
    condition = parsed(text := "old(f(old(x))) + a.old(y) + old(y, z) + old(y, k=z)")
    assert ast.unparse(without_old(condition)) == "f(x) + a.old(y) + old(y, z) + old(y, k=z)"
    assert ast.unparse(condition) == text
