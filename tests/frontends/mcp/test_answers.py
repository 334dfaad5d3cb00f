"""What an agent is told of a report: the advice, the order and the size."""

import json
import re

import jsonschema
import pytest

from kern.frontends.mcp.answers import answer, answer_with
from kern.frontends.mcp.pages import Pages
from kern.project.errors import UsageError
from tests.frontends.mcp.test_mcp import SCHEMA
from tests.support.reports import claim, observed, report, with_changes

CHANGED = {"since": {"ref": "main", "commit": "0" * 40, "files": ["shop.py", "tests/test_shop.py"]}}
ACCEPT = "since main, it changed; if that is meant, list it under `acknowledged`"


def passing(count):
    return [claim(f"test_{number}", observed("passed")) for number in range(count)]


def failing(count, text="7 != 8"):
    return [
        claim(f"bad_{number}", observed("failed", "code", message=text, traceback=text))
        for number in range(count)
    ]


def changed(kind, owner="test"):
    return claim(
        "a", observed("passed"), observed("unknown", owner, message=ACCEPT, origin="since", change=kind)
    )


def pages_of(given, **where):
    pages, place = Pages(), {"line": 0, "column": 0}
    pages.keep(given.whole.result, given.whole.lines)
    while place:
        page = pages.page(given.whole.result, containing=where.get("containing", ""), **place)
        assert len(json.dumps(page, indent=2)) < 20_000
        yield page["text"]
        place = page["next"]


@pytest.mark.parametrize(
    ("claims", "details", "first"),
    [
        ([changed("rewritten")], CHANGED, "Look for a bug in the code first, in shop.py."),
        ([changed("gutted"), claim("b", observed("vacuous", "test"))], CHANGED, "Look for a bug in the code"),
        ([changed("gutted")], {}, "This change takes away"),
        ([changed("weakened", "contract")], CHANGED, "This change takes away"),
        ([changed("skipped")], CHANGED, "Look for a bug in the code"),
        ([changed("removed", "contract"), *failing(1)], CHANGED, "Fix the code"),
        ([claim("a.py:1:1", observed("failed", "test", mutant={}))], {}, "The tests missed bugs"),
        ([claim("kern.toml::baseline (outdated)", observed("unknown", "contract"))], {}, "Remove what you"),
        ([claim("a", observed("skipped", "test"))], {}, "No claim counted"),
        (passing(2), {"tests": {"shown": 1, "not_shown": 1, "smoke": 0}}, "1 of the tests that passed"),
    ],
)
def test_the_first_advice_fits_the_cause(claims, details, first):
    given = answer_with(report(*claims, details=details))
    assert given.report["advice"][0].startswith(first)
    assert given.text.split("\n")[1].startswith(first)
    assert "acknowledg" not in json.dumps([given.text, given.report])


def test_no_excuse_is_offered_and_a_users_own_words_are_kept():
    vacuous = "no check runs in it; assert on a result, or mark it @pytest.mark.kern_smoke"
    quoting = observed("unknown", "test", message=vacuous, baseline=[{"message": vacuous}])
    warnings = ("to accept tests where there can be no proof, set requires = []", "kept")
    given = answer_with(report(claim("a", quoting), *failing(1, "no; waive the fee"), warnings=warnings))
    assert "kern_smoke" not in json.dumps([given.text, given.report])
    assert "no; waive the fee" in given.text
    assert given.report["warnings"] == ["kept"]

    def unreadable():
        raise UsageError("db: this folder cannot be read; list it under `exclude` to go on")

    assert answer(unreadable).text == "db: this folder cannot be read"


def test_a_rewritten_test_is_not_buried_under_old_doubts():
    old = [claim(f"old {number}", observed("unsupported", source="proof")) for number in range(200)]
    given = answer_with(report(*old, changed("rewritten"), details=CHANGED))
    assert given.report["claims"][0]["name"] == "a"


def test_a_small_report_is_whole_with_the_worst_first():
    given = answer_with(report(*passing(2), changed("deleted"), *failing(1)))
    assert list(given.report)[:3] == ["verdict", "summary", "advice"]
    assert [each["verdict"] for each in given.report["claims"]] == ["F", "N", "T", "T"]
    assert [each["verdict"] for each in given.report["claims"][1]["evidence"]] == ["N", "T"]
    assert ("left_out" in given.report, given.whole) == (False, None)


WIDE = '"\U0001f600\x1b' * 2000
VALUES = {f"{WIDE}{number}": WIDE for number in range(40)}


@pytest.mark.parametrize(
    ("claims", "rest"),
    [
        (lambda: passing(10_000) + failing(1), {}),
        (lambda: passing(5) + failing(2000), {}),
        (lambda: failing(3, "x" * 1_000_000), {}),
        (lambda: failing(30, WIDE), {"warnings": (WIDE,) * 30}),
        (lambda: [claim(WIDE, *[observed("refuted", "code", counterexample=VALUES)] * 4)], {}),
        (
            lambda: [*failing(1), changed("rewritten")],
            {"details": {"since": CHANGED["since"] | {"files": [f"{WIDE}.py"] * 99}}},
        ),
    ],
)
def test_any_report_fits_and_says_what_is_missing(claims, rest):
    whole = report(*claims(), **rest)
    given = answer_with(whole)
    data, bad = given.report, sum(each.verdict != "T" for each in whole.claims)
    jsonschema.validate(data, SCHEMA)
    assert max(len(json.dumps(data, indent=2)), len(given.text)) < 20_000
    assert list(data)[:4] == ["verdict", "summary", "advice", "left_out"]
    assert (data["verdict"], data["counts"], data["claims"][0]["verdict"]) == ("F", whole.counts, "F")
    assert data["left_out"]["claims"] + len(data["claims"]) == len(whole.claims)
    assert data["left_out"]["claims_not_T"] + sum(each["verdict"] != "T" for each in data["claims"]) == bad


def test_what_was_left_out_can_be_read_whole():
    whole = report(*passing(50), *failing(40, '"é' * 4000))
    given = answer_with(whole)
    rest, *claims = map(json.loads, "".join(pages_of(given)).splitlines())
    assert rest["counts"] == whole.counts
    assert claims == [each.to_dict() for each in (*whole.claims[50:], *whole.claims[:50])]
    line = int(re.search(r"line=(\d+)", given.report["left_out"]["how"])[1])
    assert json.loads(given.whole.lines[line])["name"] == f"bad_{len(given.report['claims'])}"
    assert json.loads("".join(pages_of(given, containing="test_49")))["name"] == "test_49"


def test_only_the_latest_reports_are_kept():
    pages = Pages()
    for number in range(9):
        pages.keep(str(number), ["{}"])
    assert pages.page("1", 0, 0, "") == {"next": None, "text": "{}\n"}
    with pytest.raises(UsageError, match="keeps the last 8"):
        pages.page("0", 0, 0, "")


def test_an_unnoticed_difference_calls_for_a_fix_or_a_test():
    data = answer_with(with_changes()).report
    jsonschema.validate(data, SCHEMA)
    assert [each.partition(",")[0] for each in data["advice"]] == [
        "Your change makes a call behave differently"
    ]
