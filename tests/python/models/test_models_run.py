"""The library's models, run as Python, do what the real thing does.

With KERN_MODEL_EFFORT=100, it tries 100 times as many values.
"""

import ast
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.library import METHODS, MODELS, MODULES, model_agrees, running_models
from tests.support.library_table import DOMAINS, TABLE, edge_cases, sides, variables

EFFORT = int(os.environ.get("KERN_MODEL_EFFORT", "1"))


@pytest.mark.parametrize("topic", TABLE)
def test_edge_values(topic):
    answered = set()
    for is_symbolic in (False, True):
        with running_models(is_symbolic):
            for row in TABLE[topic]:
                line, on_models = sides(row)
                for arguments in edge_cases(line, (30 if is_symbolic else 70) * EFFORT):
                    answered |= {row} if model_agrees(line, on_models, arguments) else set()
    assert answered == set(TABLE[topic])


@pytest.mark.parametrize("topic", TABLE)
def test_generated_values(topic):
    rows = [(*sides(row), variables(sides(row)[0])) for row in TABLE[topic]]
    used = sorted({name for *_, names in rows for name in names})

    @settings(max_examples=10 * EFFORT)
    @given(st.booleans(), st.fixed_dictionaries({name: DOMAINS[name].strategy for name in used}))
    def check(is_symbolic, values):
        with running_models(is_symbolic):
            for line, on_models, names in rows:
                model_agrees(line, on_models, {name: values[name] for name in names})

    check()


def test_every_exported_name_is_in_the_table():
    used = set()
    for node in ast.walk(ast.parse("\n".join(sides(row)[0] for rows in TABLE.values() for row in rows))):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in MODULES:
                used.add((MODULES[owner], name))
            case ast.Attribute(ast.Name(owner), name) if owner in DOMAINS:
                used.add((METHODS.get(type(DOMAINS[owner].edges[0])), name))
            case ast.Call(ast.Name(name)):
                used |= {(file, name) for file in ("functions", "decimals", "dates", "ranges")}
    exported = {(file, name) for file, model in MODELS.items() for name in getattr(model, "__all__", ())}
    assert len(exported) > 100
    assert exported - used == set()


@pytest.mark.parametrize("on_models", ["abs(i)", "i + 0.0", "1 // 0", "primitives.known(i > 0)"])
def test_a_wrong_model_is_noticed(on_models):
    with running_models(False), pytest.raises(AssertionError):
        model_agrees("i", on_models, {"i": -1})
