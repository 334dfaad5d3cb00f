import json
import os
import subprocess
import sys

import pytest

from kern.workers.confinement.landlock import OLDEST_VERSION
from tests.workers.confinement import ways_out
from tests.workers.confinement.ways_out import ABSORBED, ALLOWED, REFUSED

NOBODY, NEWEST, UNCONFINED = 65534, 99, 0


def tried(user, landlock):
    if user == 0 and os.getuid() != 0:
        pytest.skip("needs root")
    user = user if os.getuid() == 0 else os.getuid()
    command = [sys.executable, ways_out.__file__, str(user), str(landlock)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd="/", env=os.environ | {"TMPDIR": "/tmp"}
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(
    scope="module",
    params=[(0, NEWEST), (NOBODY, NEWEST), (NOBODY, OLDEST_VERSION)],
    ids=["root", "an ordinary user", "an old kernel"],
)
def confined(request):
    return tried(*request.param)


def test_without_confinement_each_way_leads_out():
    found = tried(NOBODY, UNCONFINED)
    # These need something of the kernel or the file system.
    optional = {"extended attribute", "flags", "mode by a newer call"}
    assert [name for name in REFUSED | ABSORBED if not found[name]["changed"] and name not in optional] == []


@pytest.mark.parametrize("way", REFUSED)
def test_it_is_refused_and_the_refusal_is_heard(confined, way):
    assert (confined[way]["changed"], confined[way]["heard"]) == (False, True)


@pytest.mark.parametrize("way", ABSORBED)
def test_it_changes_nothing_outside(confined, way):
    assert not confined[way]["changed"]


@pytest.mark.parametrize("way", ALLOWED)
def test_it_is_allowed(confined, way):
    assert confined[way] == {"changed": False, "heard": False, "worked": True}
