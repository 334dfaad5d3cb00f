from pathlib import Path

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
