import pytest

from kern.gate import run
from kern.gate.behaviour.run import Behaviour


@pytest.fixture(scope="module", autouse=True)
def _without_comparing():
    """These tests are of what a change takes away. What it does to the code is tested in ../behaviour."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "behaviour_of", lambda *_: Behaviour())
        yield
