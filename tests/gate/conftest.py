import pytest


@pytest.fixture(scope="module", autouse=True)
def _without_bytecode():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        yield
