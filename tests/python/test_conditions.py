import ast

import pytest

from kern.python.classes import Class, mangled
from kern.python.conditions import conjuncts, is_constructor, is_public, names_in, without_old
from kern.python.contracted import defaults_of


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


def test_a_method_is_a_constructor_public_or_neither_by_its_name():
    constructors, public = (
        ["__init__", "__post_init__", "model_post_init"],
        ["get", "get_", "get__", "__len__"],
    )
    names = [*constructors, *public, "__repr__", "_get", "__get", "_get__"]
    assert (list(filter(is_constructor, names)), list(filter(is_public, names))) == (constructors, public)


@pytest.mark.parametrize("owner", ["C", "_C", "__"])
@pytest.mark.parametrize("name", ["__a", "__a__", "a__", "_a"])
def test_a_private_name_is_stored_as_python_stores_it(owner, name):
    exec(f"class {owner}: {name} = 1", names := {})
    assert mangled(Class(owner, "plain"), name) in vars(names[owner])


def test_defaults_belong_to_the_last_parameters():
    found = defaults_of(parsed("lambda a, /, b=1, c=2, *, d, e=3: 0").args)
    assert {name: each.value for name, each in found.items()} == {"b": 1, "c": 2, "e": 3}
