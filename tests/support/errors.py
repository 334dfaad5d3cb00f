"""Scripts that are ill-formed at a marked place."""

import pytest

from kern.smtlib.script import read_script
from kern.smtlib.syntax import ReadError

MARK = "‸"


def located_error(marked):
    """The message for a script, after checking that the error points just behind its MARK."""
    before = marked[: marked.index(MARK)].split("\n")
    with pytest.raises(ReadError) as caught:
        read_script(marked.replace(MARK, "") + "\n(check-sat)")
    assert (caught.value.line, caught.value.column) == (len(before), len(before[-1]) + 1), caught.value
    return str(caught.value)
