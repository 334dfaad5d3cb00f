"""Too slow for `make test`, so run by .ci/check-reports."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from kern.report.findings import findings
from kern.report.formats import FORMATS, render

SCHEMA = json.loads(files("kern.report").joinpath("report.schema.json").read_text())

VERBS = ["prove", "check", "join", "bundle", "check a bundle", "test", "mutate", "gate"]


def closed(part):
    """The schema, refusing each key that it does not describe."""
    if not isinstance(part, dict):
        return part
    is_record = part.get("type") == "object" and "properties" in part
    return {key: closed(each) for key, each in part.items()} | (
        {"additionalProperties": False} if is_record else {}
    )


@pytest.mark.parametrize("verb", VERBS)
def test_the_schema_describes_every_key_that_is_produced(real_reports, verb):
    Draft202012Validator(closed(SCHEMA)).validate(json.loads(render(real_reports[verb], "json")))


def test_the_real_reports_reach_most_of_the_schema(real_reports):
    keys = {key for r in real_reports.values() for c in r.claims for e in c.evidence for key in e.details}
    assert keys >= {"proof", "counterexample", "clashing_lines", "probe", "mutant", "witness", "attachments"}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_names_what_is_at_fault(real_reports, verb, format_name):
    rendered = render(real_reports[verb], format_name)
    assert rendered.endswith("\n")
    assert [f.claim.name for f in findings(real_reports[verb]) if f.claim.name not in rendered] == []


def test_findings_stand_on_the_lines_at_fault(real_reports):
    def places(verb):
        return {(each.evidence.outcome, each.path, each.line) for each in findings(real_reports[verb])}

    assert places("prove") == {
        ("refuted", "bank.py", 2),
        ("unsupported", "bank.py", 15),
        ("refuted", "fails.smt2", 3),
        ("conflict", "fails.smt2", 4),
        ("vacuous", "empty.smt2", 2),
    }
    assert places("test") == {("failed", "test_bank.py", 9), ("vacuous", "test_bank.py", 11)}
    assert places("gate") >= {("failed", "test_bank.py", 9), ("unknown", "bank.py", 9)}
    assert places("join") == {("errored", "junit.xml", None)}
