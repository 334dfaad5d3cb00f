import pytest

from evidence.generators.language import World
from kern.checker.models.domains import MANY, Domains
from kern.checker.models.operations import Undetermined

WORLD = World(
    "(declare-datatypes ((Tree 0) (Forest 0)) (((node (children Forest))) ((more (first Tree)) (done))))"
    "(declare-datatype Unit ((unit)))"
    "(declare-datatypes ((Ping 0) (Pong 0)) (((ping (to Pong)) (stop)) ((pong (back Ping)))))"
)
SIZES = {
    "Bool": 2,
    "U": 3,
    "RoundingMode": 5,
    "(_ BitVec 5)": 32,
    "(_ FloatingPoint 2 2)": 15,
    "(Option Color)": 4,
    "(Array Color Bool)": 8,
    "(Array Int Unit)": 1,
    "(Array Int Bool)": MANY,
    "(_ BitVec 65)": MANY,
    "Stack": MANY,
    "Tree": MANY,
    "Ping": MANY,
    "(Array Int Ping)": MANY,
    "Real": MANY,
    "String": MANY,
    "RegLan": MANY,
}


def sort_of(text):
    return WORLD.term(f"(forall ((n {text})) true)").params[0]


@pytest.mark.parametrize(("text", "size"), SIZES.items())
def test_a_sort_has_its_size_and_a_default(text, size):
    domains = Domains(WORLD.terms, WORLD.signature, {sort_of("U"): 3})
    assert domains.size(sort_of(text)) == size
    assert domains.default(sort_of(text)).sort is sort_of(text)


@pytest.mark.parametrize("text", ["U", "(Option U)", "(Array U Bool)"])
def test_without_a_model_a_declared_sort_has_no_size(text):
    with pytest.raises(Undetermined, match="size of the sort U"):
        Domains(WORLD.terms, WORLD.signature, None).size(sort_of(text))


def test_a_declared_sort_that_a_model_leaves_out_has_one_element():
    assert Domains(WORLD.terms, WORLD.signature, {}).size(sort_of("U")) == 1


@pytest.mark.parametrize(
    "text", ["0", "0.0", "#x0", '""', "false", "(element 0 c)", "((as const (Array Bool Int)) 0)", "empty"]
)
def test_the_defaults_that_stored_models_rely_on(text):
    term = WORLD.term(text)
    assert Domains(WORLD.terms, WORLD.signature, {}).default(term.sort) is term
