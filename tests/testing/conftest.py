import textwrap

import pytest

SHOP = """
    def withdraw(balance, amount):
        if amount <= 0 or amount > balance:
            raise ValueError("bad amount")
        return balance - amount
"""


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Writes a project with `shop.py` and the given files, and returns its folder."""

    def write(files):
        folder = tmp_path_factory.mktemp("project")
        for name, text in {"pytest.ini": "[pytest]", "shop.py": SHOP, **files}.items():
            if text is not None:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return folder

    return write
