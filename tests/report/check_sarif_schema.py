"""Run by .ci/check-reports, which fetches the schema."""

import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft4Validator, ValidationError

from kern.report.formats import render
from tests.support.reports import HOSTILE, claim, many, observed, report, saying


@pytest.fixture(scope="module")
def validate():
    schema = json.loads(Path(os.environ["KERN_SARIF_SCHEMA"]).read_bytes())
    return Draft4Validator(schema).validate


def test_what_each_verb_gives(validate, real_reports):
    for each in real_reports.values():
        validate(json.loads(render(each, "sarif")))


def test_every_outcome_and_hostile_text(validate):
    for each in (report(), many(13), saying(HOSTILE), report(claim("no file", observed("errored")))):
        validate(json.loads(render(each, "sarif")))


def test_the_schema_can_refuse(validate):
    with pytest.raises(ValidationError):
        validate(json.loads(render(many(13), "sarif").replace('"error"', '"failure"')))
