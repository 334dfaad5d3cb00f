import pytest


@pytest.fixture(scope="module", autouse=True)
def _without_installed_plugins():
    """They would make each run slower, and its result depend on the machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        yield
