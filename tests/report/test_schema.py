import json
from importlib.resources import files

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

import kern
from kern.frontends.cli import main
from kern.report.formats import FORMATS, render
from tests.support.reports import HOSTILE, claim, observed, report, saying

SCHEMA = json.loads(files("kern.report").joinpath("report.schema.json").read_text())


def test_the_schema_is_sound_and_has_every_outcome():
    Draft202012Validator.check_schema(SCHEMA)
    every = report(*(claim("a", observed(each, later_key=1)) for each in kern.Outcome))
    for each in (every, saying(HOSTILE)):
        Draft202012Validator(SCHEMA).validate(json.loads(render(each, "json")))


@pytest.mark.parametrize(
    "change",
    [{"verdict": "T"}, {"outcome": "fine"}, {"owner": None}, {"counterexample": {"x": 1}}, {"message": None}],
)
def test_the_schema_refuses_wrong_evidence(change):
    document = report(claim("a", observed("timeout"))).to_dict()
    [evidence] = document["claims"][0]["evidence"]
    document["claims"][0]["evidence"] = [{k: v for k, v in (evidence | change).items() if v is not None}]
    assert not Draft202012Validator(SCHEMA).is_valid(document)


def test_one_run_writes_every_format(tmp_path):
    outputs = [f"--output={name}={tmp_path / name}" for name in FORMATS]
    done = CliRunner().invoke(main, ["prove", "-", *outputs], input="(assert true)(check-sat)")
    assert done.exit_code == 1
    assert all("refuted" in (tmp_path / name).read_text() for name in FORMATS)
    Draft202012Validator(SCHEMA).validate(json.loads((tmp_path / "json").read_text()))
