import runpy
import shutil
from pathlib import Path

import pytest

from kern.testing.agent import roles


@pytest.mark.parametrize("file", ["testing/agent/interception.py", "python/__init__.py", "codec.py"])
def test_an_installed_agent_is_not_the_code_of_a_project_that_has_kerns_source(tmp_path, file):
    installed, clone = tmp_path / "site-packages/kern", tmp_path / "clone"
    for path in (installed / "testing/agent/roles.py", installed / file, clone / "kern" / file):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(roles.__file__), path)
    found = runpy.run_path(str(installed / "testing/agent/roles.py"))["Roles"](clone, [], [])
    assert found.of_file(str(installed / file)) == roles.KERN
    assert found.of_file(str(clone / "kern" / file)) == roles.CODE
