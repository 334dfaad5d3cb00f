import subprocess
import tempfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from kern.project.scratch import scratch_folder


def test_a_locked_folder_goes_and_what_its_link_leads_to_is_left_alone(tmp_path):
    tool = tmp_path / "tool.sh"
    tool.touch()
    tool.chmod(0o755)
    with scratch_folder("kern-test-") as scratch:
        (locked := Path(scratch, "outer", "locked")).mkdir(parents=True)
        (locked / "link").symlink_to(tool)
        locked.chmod(0o555)
        locked.parent.chmod(0)
    assert not Path(scratch).exists()
    assert tool.stat().st_mode & 0o777 == 0o755


def test_no_folder_is_left_if_its_sweeper_cannot_start(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", Mock(side_effect=BlockingIOError))
    with pytest.raises(BlockingIOError), scratch_folder("kern-test-"):
        pass
    assert not list(tmp_path.iterdir())
