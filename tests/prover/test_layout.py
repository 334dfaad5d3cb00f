"""Reading Z3's memory gives what its calls give. In a process of its own, since it loads Z3."""

import subprocess
import sys

import pytest

PROGRAM = """
from kern.prover.z3 import layout
from kern.prover.z3.api import Z3, pointers
{change}
z3 = Z3(True, {{}})
atoms = [z3.make("const", z3.symbol(f"p{{n}}"), z3.make("bool_sort")) for n in range(70_000)]
split = layout.splitter(z3)
for args in (atoms[:2], atoms):
    joined = z3.make("and", len(args), pointers(args))
    assert split(joined) == (z3.call("get_app_decl", joined), args)
assert split(atoms[0])[1] == []
print(split.__name__)
"""


@pytest.mark.parametrize(
    ("change", "way"), [("", "_from_memory"), ("layout._WORDS = layout._WORDS[1:]", "by_calls")]
)
def test_memory_is_read_only_where_the_layout_is_as_expected(change, way):
    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(change=change)], capture_output=True, text=True
    )
    assert (ran.stdout.strip(), ran.stderr) == (way, "")
