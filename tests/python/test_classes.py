"""What the translator takes a class statement to say."""

import pytest

from tests.support.lowering import agrees, refusal

PRELUDE = "import math\nfrom dataclasses import dataclass\n"


@pytest.mark.parametrize(
    ("definition", "result"),
    [
        ("class C(Exception):\n a: int = 1\n def __init__(self): self.b = 2", "C.a + C().b"),
        ("@dataclass\nclass C:\n a: math", "C(1).a"),
    ],
)
def test_a_class_means_what_it_does_in_cpython(definition, result):
    agrees(f"{PRELUDE}{definition}\ndef f(): return {result}")


def test_a_generated_method_is_not_taken_for_the_one_that_it_hides():
    classes = "@dataclass\nclass B:\n def __repr__(self): return 'B'\n@dataclass\nclass C(B): pass"
    source = f"{PRELUDE}{classes}\n# @kern:ensures result == 'B'\ndef f(): return C().__repr__()"
    assert "generated `__repr__` hides its base's" in refusal(source)
