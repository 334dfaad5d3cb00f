import os
import shutil

from kern.workers.confinement.snapshots import Snapshot


def listing(folder):
    return {
        each: (
            each.lstat().st_mode,
            os.readlink(each) if each.is_symlink() else each.is_file() and each.read_text(),
        )
        for each in folder.rglob("*")
    }


def test_whatever_was_done_is_put_back_and_open_files_stay_the_same_files(tmp_path):
    for name in ("held", "mode", "gone/inner", "replaced", "locked/inner"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "link").symlink_to("held")
    before, snapshot, inode = listing(tmp_path), Snapshot(str(tmp_path)), (tmp_path / "held").stat().st_ino
    for _ in range(2):
        (tmp_path / "held").write_text("changed")
        (tmp_path / "mode").chmod(0o400)
        shutil.rmtree(tmp_path / "gone")
        (tmp_path / "replaced").unlink()
        (tmp_path / "replaced" / "new").mkdir(parents=True)
        (tmp_path / "link").unlink()
        (tmp_path / "link").symlink_to("elsewhere")
        (tmp_path / "locked" / "new").touch()
        (tmp_path / "locked").chmod(0)
        snapshot.restore()
        assert listing(tmp_path) == before
    assert (tmp_path / "held").stat().st_ino == inode
