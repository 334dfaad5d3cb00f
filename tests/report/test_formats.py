import base64
import hashlib
import itertools
import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import kern
from kern.report import markdown, sarif
from kern.report.findings import findings
from kern.report.formats import FORMATS, render
from kern.report.html.graph import picture
from tests.support.reports import HOSTILE, claim, many, observed, report, saying, with_changes


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def shape(self):
        return {(tag, *sorted(attributes)) for tag, attributes in self.tags}


def from_markdown(given):
    return Page(MarkdownIt("commonmark").enable("table").render(render(given, "markdown")))


def read_back(given):
    return kern.join(kern.Source(render(given, "junit"), "kern.xml")).verdict


def results(given, **options):
    return json.loads(sarif.render(given, **options))["runs"][0]["results"]


def uri(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_has_the_warnings_and_takes_an_empty_report(format_name):
    assert "--trust-solver is on" in render(report(warnings=("--trust-solver is on",)), format_name)


@pytest.mark.parametrize("format_name", FORMATS[1:])
def test_no_format_passes_on_a_control_character(format_name):
    assert not re.search(
        "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u2028\ud800-\udfff]", render(saying(HOSTILE), format_name)
    )


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_reports_for_people_open_with_each_change_once(format_name):
    shown = render(with_changes(), format_name).rpartition("</style>")[2]
    assert "2 changes (1 unnoticed, 1 noticed); 1 proved, 1 passed" in shown
    places = [shown.index(each) for each in ("f(50)", "no test notices", "total", "test_g fails")]
    assert places == sorted(places)
    assert (shown.lower().count("no test notices"), shown.count("assert f(50) == 0")) == (1, 1)


class TestFindings:
    @pytest.mark.parametrize(
        ("evidence", "rest", "levels"),
        [
            ([observed("failed", "harness")], {}, ["error"]),
            ([observed("vacuous", "test")], {}, ["error"]),
            ([observed("timeout")], {}, ["warning"]),
            ([observed("failed")], {"waiver": "known"}, ["note"]),
            ([observed("skipped", "test")], {}, []),
            ([observed("skipped", "test")], {"requires": {"test"}}, ["error"]),
            ([observed("skipped", "test", part="a"), observed("timeout", part="b")], {}, ["warning"]),
            ([observed("passed")], {"requires": {"proof"}}, ["warning"]),
            ([], {}, ["warning"]),
        ],
    )
    def test_levels(self, evidence, rest, levels):
        assert [each.level for each in findings(report(claim("a", *evidence, **rest)))] == levels

    def test_what_was_tried_unasked_is_no_cause(self):
        evidence = observed("timeout"), observed("unknown", "contract", source="proof")
        [found] = findings(report(claim("a", *evidence, optional={("proof", "")})))
        assert found.evidence.outcome == "timeout"

    def test_a_waiver_does_not_cover_another_claim_that_shares_its_evidence(self):
        shared = observed("failed")
        [found] = findings(report(claim("a", shared, waiver="known"), claim("b", shared)))
        assert (found.claim.name, found.level) == ("b", "error")


class TestJUnit:
    @pytest.mark.parametrize("outcome", kern.Outcome)
    def test_each_outcome(self, outcome):
        root = ElementTree.fromstring(render(report(claim("a", observed(outcome))), "junit"))
        tags = {"T": [], "N": ["error"], "F": ["failure"], "B": ["failure"]}[outcome.verdict]
        tags = ["skipped"] if outcome == "skipped" else tags
        assert [child.tag for child in root.find(".//testcase")] == tags
        counts = [int(root[0].get(key)) for key in ("tests", "failures", "errors", "skipped")]
        assert counts == [1, *map(tags.count, ("failure", "error", "skipped"))]

    def test_reading_back_gives_the_same_verdict_but_f_for_b(self):
        kinds = [
            *(
                [observed(each, message="Timeout of 5 ms")]
                for each in ("passed", "failed", "timeout", "skipped")
            ),
            [observed("proved", source="proof"), observed("timeout")],
            [observed("proved", source="proof"), observed("skipped")],
            [observed("proved", source="proof"), observed("failed")],
            [],
        ]
        options = [{}, {"waiver": "known"}, {"requires": {"proof"}}]
        for first, second, rest in itertools.product(kinds, kinds, options):
            given = report(claim("a", *first, **rest), claim("b", *second))
            assert read_back(given) == given.verdict.replace("B", "F"), given
        assert read_back(report()) == "N"

    @settings(max_examples=30)
    @example(HOSTILE)
    @given(st.text(st.characters(), max_size=20))
    def test_any_text_gives_well_formed_xml(self, text):
        rendered = render(saying(text), "junit")
        root = ElementTree.fromstring(rendered)
        assert len(root.findall(".//testcase")) == 5
        assert "[[ATTACHMENT|" not in "".join(root.itertext())


class TestSarif:
    def test_every_result_has_a_rule_and_a_location(self):
        [run] = json.loads(render(report(*many(13).claims, claim("gate", observed("unknown"))), "sarif"))[
            "runs"
        ]
        assert {each["ruleId"] for each in run["results"]} == {
            r["id"] for r in run["tool"]["driver"]["rules"]
        }
        assert sorted(map(uri, run["results"])) == ["."] + ["a.py"] * 10

    def test_paths_are_uris_from_the_repositorys_root(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        paths = ["./a b#c:é.smt2", str(tmp_path / "inside.smt2"), "/elsewhere/a.smt2"]
        given = report(*(claim(path, observed("failed"), path=path) for path in paths))
        assert [uri(each) for each in results(given, folder="sub/")] == [
            "sub/a%20b%23c%3A%C3%A9.smt2",
            "inside.smt2",
            "file:///elsewhere/a.smt2",
        ]

    def test_text_is_no_link_or_placeholder(self):
        first = results(saying(HOSTILE))[0]
        assert r"\[link\](https://example.invalid) {{0}}" in first["message"]["text"]
        assert unquote(uri(first)).startswith("\"'><script>")

    def test_a_waived_claim_is_a_notification_and_no_result(self):
        shared = observed("failed")
        given = report(claim("a", observed("timeout"), shared, waiver="known"), claim("b", shared))
        [run] = json.loads(render(given, "sarif"))["runs"]
        assert [each["message"]["text"][:3] for each in run["results"]] == ["F b"]
        [note] = run["invocations"][0]["toolExecutionNotifications"]
        assert note == {"level": "note", "message": {"text": "F a is waived: known"}}

    def test_a_run_of_what_changed_shares_its_category_only_with_those_since_the_same_commit(self):
        def category(**details):
            [run] = json.loads(render(report(details=details), "sarif"))["runs"]
            return run.get("automationDetails", {}).get("id", "").rpartition("/")[0]

        since = [category(since={"ref": "HEAD~1", "commit": each, "files": []}) for each in "ab"]
        assert [category(), *since] == ["", "kern/since/a", "kern/since/b"]

    @pytest.mark.parametrize(("name", "has_run"), [("kern", False), ("pytest", False), ("a.py::test", True)])
    def test_a_run_that_broke_down_does_not_pass_for_one_that_found_nothing(self, name, has_run):
        [run] = json.loads(render(report(claim(name, observed("errored"))), "sarif"))["runs"]
        assert run["invocations"][0]["executionSuccessful"] == has_run

    def test_fingerprints_outlast_a_moved_line_and_tell_results_apart(self):
        def prints(*lines):
            given = report(*(claim(f"a.smt2:{line}", observed("failed")) for line in lines))
            return [each["partialFingerprints"] for each in results(given)]

        assert prints(3, 8) == prints(4, 9)
        assert prints(3, 8)[0] != prints(3, 8)[1]

    def test_errors_are_kept_first_within_githubs_limits(self, monkeypatch):
        monkeypatch.setattr(sarif, "MOST_RESULTS", 50)
        rendered = render(many(130), "sarif")
        [run] = json.loads(rendered)["runs"]
        assert len(run["results"]) == sarif.MOST_RESULTS
        assert sum(each["level"] == "error" for each in run["results"]) == 30
        assert "more findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]

    def test_no_result_is_large(self):
        longest = max(len(each["message"]["text"].encode()) for each in results(saying("😀" * 5000)))
        assert longest * sarif.MOST_RESULTS < 10**7


class TestMarkdown:
    @settings(max_examples=25)
    @example(HOSTILE)
    @given(st.text("`|\\\n<>*[]()#&~ a", min_size=1, max_size=12))
    def test_users_text_adds_no_markup(self, text):
        page, plain = from_markdown(saying(text)), from_markdown(saying("plain"))
        assert page.tags == plain.tags

    def test_users_text_can_be_read(self):
        assert from_markdown(saying("a|b `c` <d>")).text.count("1 a|b `c` <d>") == 2

    def test_a_large_report_fits_a_comment_and_says_what_is_left_out(self):
        large = many(130, "é" * 9000)
        rendered = render(report(*large.claims, warnings=("é" * 900,) * 99), "markdown")
        assert markdown.MOST_BYTES / 2 < len(rendered.encode()) <= markdown.MOST_BYTES
        assert "80 more claims." in rendered
        assert f"{100 - rendered.count('###'):,} more claims that are not T" in rendered
        assert rendered.count("```") % 2 == 0


class TestHtml:
    def test_users_text_adds_no_markup(self):
        page = Page(render(saying(HOSTILE), "html"))
        assert page.shape == Page(render(saying("two\nlines"), "html")).shape
        assert "<script>alert(1)</script>" in page.text

    def test_it_loads_nothing_and_its_policy_allows_only_its_own_style(self):
        rendered = render(saying("plain"), "html")
        tags = Page(rendered).tags
        [style] = re.findall("<style>(.*)</style>", rendered, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        [policy] = [each["content"] for _, each in tags if "http-equiv" in each]
        assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
        assert not re.search(r"url\(|@import|<script|<link| src=| style=", rendered)
        links = {each["href"] for _, each in tags if "href" in each}
        assert links == {f"#{each['id']}" for _, each in tags if "id" in each} != set()

    @pytest.mark.parametrize("outcome", ["passed", "failed", "timeout", "conflict"])
    def test_the_verdict_is_written_out_and_not_only_coloured(self, outcome):
        given = report(claim("a", observed(outcome)))
        assert Page(render(given, "html").partition("<body>")[2]).text.startswith(f"{given.verdict}kern ")

    def test_the_grid_has_a_cell_for_each_source(self):
        evidence = (
            observed("refuted", source="proof"),
            observed("passed", part="a"),
            observed("passed", part="b"),
        )
        rendered = render(report(claim("both", *evidence), claim("one", observed("timeout"))), "html")
        cells = [Page(each).text for each in re.findall("<td>.*?</td>", rendered)]
        assert cells == ["refuted", "2 passed", "", "timeout"]

    def test_a_counterexample_stands_beside_the_marked_line(self):
        shown = {"goal": {"line": 8, "text": "b"}, "excerpt": {"line": 7, "text": "a\nb\nc"}}
        refuted = observed("refuted", source="proof", counterexample={"x": "-1"}, **shown)
        [beside] = re.findall('<div class="beside">.*?</div>', render(report(claim("a", refuted)), "html"))
        assert re.findall("<mark>.*?</mark>", beside) == ["<mark><i>8</i><span>b</span></mark>"]
        assert Page(beside).text.endswith("7a8b9cCounterexamplex-1")

    def test_a_large_report_lists_every_claim_and_opens_few(self):
        rendered = render(many(650), "html")
        assert rendered.count('<th scope="row">') == 650
        assert rendered.partition("<details")[0].count('<th scope="row">') == 50
        assert rendered.count('<details class="card') == 300

    @settings(max_examples=30)
    @given(st.lists(st.lists(st.integers(0, 99), max_size=8), min_size=1, max_size=30))
    def test_each_step_of_a_proof_has_a_place_of_its_own_below_its_premises(self, choices):
        premises = [
            sorted({each % index for each in chosen if index}) for index, chosen in enumerate(choices)
        ]
        drawn = picture([{"rule": "resolve", "clause": "p", "premises": each} for each in premises])
        corners = [tuple(map(int, re.findall(r"-?\d+", g.get("transform")))) for g in drawn.iter("g")]
        assert len(drawn.findall("path")) == sum(map(len, premises))
        assert all(
            corners[each][1] < y for (_, y), used in zip(corners, premises, strict=True) for each in used
        )
        width = int(drawn.find("g/rect").get("width"))
        assert all(a[1] != b[1] or abs(a[0] - b[0]) > width for a, b in itertools.combinations(corners, 2))
        assert all(0 <= x <= int(drawn.get("width")) - width for x, _ in corners)
