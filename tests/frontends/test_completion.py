import pytest
from click.testing import CliRunner

from kern.frontends.cli import main
from kern.report.formats import FORMATS


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("kern pro", ["prove"]), ("kern gate --sin", ["--since"]), ("kern prove --format ", list(FORMATS))],
)
def test_completion(typed, offered):
    assert completing(typed) == [f"plain,{each}" for each in offered]


@pytest.mark.parametrize("command", ["prove", "check", "join", "test", "gate", "bundle", "gate --config"])
def test_the_shell_is_asked_to_complete_paths(command):
    assert completing(f"kern {command} sp") == ["file,sp"]


def completing(typed):
    asked = {"_KERN_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    return CliRunner().invoke(main, prog_name="kern", env=asked).stdout.split()
