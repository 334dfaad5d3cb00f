import pytest

import kern

PASS = '<testcase classname="cart" name="total"/>'
ATTEMPT, SKIP = '<property name="attempt" value=""/>', '<skipped type="pytest.skip" message="no disk"/>'
HOLDS = kern.Source("(declare-const x Int)(assert (< x x))(check-sat)", "holds.smt2")


def suite(body, header=""):
    return f'<testsuites><testsuite name="cart" {header}>{body}</testsuite></testsuites>'


def case(body="", attributes='classname="cart" name="tax"'):
    return f"<testcase {attributes}>{body}</testcase>"


def from_pytest(body, header=""):
    return f'<testsuite name="pytest" {header}>{body}</testsuite>'


def from_old_playwright(cause):
    text = f"\n  a.spec.js:4:1 > tax ---\n\n    {cause}\n\n      4 | test('tax', ...)"
    return case(f'<failure message="a.spec.js:4:1 tax" type="FAILURE">{text}</failure>')


def join(*texts):
    return kern.join(*(kern.Source(text, f"{number}.xml") for number, text in enumerate(texts)))


@pytest.mark.parametrize(
    ("other", "outcome"),
    [
        (case("<failure/>"), "failed"),
        (case("<failure/><rerunFailure/>"), "failed"),
        (case("<failure/>") + case("<error/>"), "failed"),
        (case("<skipped/><failure/>"), "failed"),
        (case('<failure message="expected Timeout, got None"/>'), "failed"),
        (case(attributes='name="tax" status="fail"'), "failed"),
        (case('<error message="AssertionError in a fixture"/>'), "errored"),
        (case() + case("<error/>"), "errored"),
        (case(attributes='time="0"'), "errored"),
        (case('<failure type="hookFailed"/>'), "errored"),
        (case('<failure type="cancelledByParent"/>'), "errored"),
        (case("<failure/>", 'classname="tax.test.ts" name="tax.test.ts"'), "errored"),
        (case('<failure message="test failed"/>', 'classname="test" name="/p/tax.test.js"'), "errored"),
        (case("<failure/>", 'classname="" name="TestMain"'), "errored"),
        (case("<failure/>", "name='cart \"before all\" hook'"), "errored"),
        (case('<skipped message="Unable to find executable"/>', 'name="tax" status="notrun"'), "errored"),
        ('<error message="the class did not load"/>', "errored"),
        (case('<failure type="testTimeoutFailure"/>'), "timeout"),
        (case('<failure message="Timeout"/>', 'name="tax" status="fail"'), "timeout"),
        (case('<failure message="Test timed out in 5000ms."/>'), "timeout"),
        (case('<failure>Error: thrown: "Exceeded timeout of 50 ms for a hook.</failure>'), "timeout"),
        (case("<failure>Error: no db\n    at _callCircusHook (init.js:1:4)</failure>"), "errored"),
        (case("<failure>Error: no db\n    at _callCircusTest (init.js:1:4)</failure>"), "failed"),
        (case("<failure/>", 'name=" Test execution failure: could be caused by test hooks."'), "errored"),
        (case("<failure>Timeout of 50ms exceeded. For async tests</failure>"), "timeout"),
        (case("""<error message='"beforeAll" hook timeout of 300ms exceeded.'/>"""), "timeout"),
        (from_old_playwright("Test timeout of 300ms exceeded."), "timeout"),
        (from_old_playwright("Error: browserType.launch: Executable doesn't exist"), "errored"),
        (from_old_playwright("Error: worker process exited unexpectedly (code=3)"), "errored"),
        (from_old_playwright("Error: expect(received).toBe(expected)"), "failed"),
        (case('<failure type="test timeout"/>'), "timeout"),
        (case('<failure type="test abort"/>'), "errored"),
        (case('<failure type="java.lang.AssertionError"/>', 'name="@BeforeClass check"'), "errored"),
        (case('<skipped message="TEST_CASE tagged with !mayfail"/><failure/>'), "skipped"),
        (case("<flakyFailure/>"), "conflict"),
        (case("<flakyError/>"), "conflict"),
        (case("<failure/>") + case(), "conflict"),
        (case(attributes='name="tax" status="pondering"'), "unknown"),
        (case("<skipped/>"), "skipped"),
        (case('<skipped type="todo"/><failure/>'), "skipped"),
        (case(attributes='name="tax" status="disabled"'), "skipped"),
        (case(attributes='name="tax" status="notrun" result="suppressed"'), "skipped"),
        (case('<skipped message="SKIP_RETURN_CODE=77"/>', 'name="tax" status="notrun"'), "skipped"),
    ],
)
def test_a_case_beside_a_pass(other, outcome):
    report = join(suite(PASS + other, 'failures="0"'))
    assert report.counts == {"passed": 1, outcome: 1}
    assert report.verdict == ("T" if outcome == "skipped" else kern.Outcome(outcome).verdict)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (suite(PASS, 'errors="1"'), "N"),
        (suite(PASS, 'tests="5"'), "N"),
        (suite(PASS, 'tests="5" skipped="4"'), "T"),
        (suite(PASS, 'tests="5" hostname="tbd"'), "T"),
        (suite(PASS, 'tests="0" failures="many"'), "T"),
        (suite("", 'tests="5"'), "N"),
        (suite(case("<skipped/>")), "N"),
        (f'<testsuite name="pytest" tests="9">{PASS}</testsuite>', "T"),
        (f'<testsuite name="pytest">{PASS}{PASS}</testsuite>', "B"),
        (f'<testsuite name="pytest">{case()}{case("<failure/>")}</testsuite>', "F"),
        (from_pytest(case(f"<properties>{ATTEMPT}</properties>")), "T"),
        (from_pytest(case(f"<properties>{ATTEMPT * 2}</properties>")), "B"),
        (from_pytest(case(SKIP), 'tests="3" skipped="1"'), "T"),
        (from_pytest(case(SKIP), 'tests="1" skipped="1"'), "N"),
        (from_pytest(case(SKIP * 2), 'tests="3" skipped="2"'), "N"),
        (from_pytest(case(SKIP + "<failure/>"), 'tests="4" skipped="1" failures="1"'), "F"),
        (from_pytest(case('<skipped type="pytest.xfail"/>'), 'tests="3" skipped="1"'), "N"),
        (suite(PASS + PASS), "T"),
        (f'<testsuites name="jest tests"><testsuite tests="0">{PASS}</testsuite></testsuites>', "N"),
        (f'<testsuites name="jest tests"><testsuite tests="1">{PASS}{case()}</testsuite></testsuites>', "T"),
        (suite(f'{case()}<testsuite name="inner">{case("<failure/>")}</testsuite>'), "F"),
        (f'<testsuites>{case("<failure/>")}<testsuite failures="0">{PASS}</testsuite></testsuites>', "F"),
        ('<j:testsuite xmlns:j="urn:j"><j:testcase name="a"><j:failure/></j:testcase></j:testsuite>', "F"),
    ],
)
def test_a_whole_report(text, verdict):
    assert join(text).verdict == verdict


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "1:1: the report is empty"),
        (suite(PASS).encode()[:-5], "cut off"),
        (suite(PASS).encode() * 2, "not well-formed"),
        (b'\n\n<testsuite>\n<testcase name="<"/></testsuite>', "report.xml:4:17: "),
        (suite(case("<fail\x01ure/>")).encode(), "not well-formed"),
        (suite(PASS + "\0" * 40).encode(), "not well-formed"),
        (b'<!DOCTYPE t [<!ENTITY a "b">]>' + suite(PASS).encode(), "entities"),
        (b'<!DOCTYPE t SYSTEM "t.dtd">' + suite(PASS).encode(), "entities"),
        (b'<?xml version="1.0" encoding="klingon"?><testsuite/>', "encoding"),
        (b"<testsuite>" * 5000, "kern's limit"),
        (b"<coverage/>", "not a JUnit report"),
    ],
)
def test_an_unreadable_report_is_unmeasured(tmp_path, data, cause):
    (tmp_path / "report.xml").write_bytes(data)
    report = kern.join(tmp_path / "report.xml", HOLDS)
    assert report.verdict == "N"
    assert cause in report.claims[0].evidence[-1].message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_the_declared_encoding_is_read(tmp_path, encoding):
    body = suite(case("<failure/>", 'name="café"'))
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n{body}'
    (tmp_path / "report.xml").write_bytes(text.encode(encoding))
    assert kern.join(tmp_path / "report.xml").claims[0].evidence[0].part == "cart::café"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;"])
def test_colours_and_other_controls_leave_a_report_readable(tmp_path, encoding, escape):
    failure = f"<failure>{escape}[1;31mno —{escape}[m {escape}]8;;\x07\0&#0;&#10;next</failure>"
    text = suite(PASS + case(failure, f'name="{escape}[32mtax{escape}[0m"'))
    (tmp_path / "report.xml").write_bytes(text.encode(encoding))
    passed, failed = kern.join(tmp_path / "report.xml").claims[0].evidence
    assert (passed.outcome, failed.outcome, failed.part) == ("passed", "failed", "cart::tax")
    assert failed.message == r"no — \x1b]8;;\x07\x00\x00"


def test_a_skip_among_subtests_is_not_said_to_be_of_the_whole_test():
    _, skipped = join(from_pytest(PASS + case(SKIP), 'tests="4" skipped="1"')).claims[0].evidence
    assert (skipped.outcome, skipped.message) == ("skipped", "this test, or only a subtest of it: no disk")


def test_reports_are_parts_of_one_source():
    assert join(suite(PASS), suite(case("<failure/>"))).verdict == "F"
    assert join(suite(case()), suite(case("<failure/>"))).verdict == "B"
    assert join(suite(case()), suite(case("<error/>"))).verdict == "N"
    assert join(suite(case()), suite(case("<skipped/>"))).verdict == "T"


@pytest.mark.parametrize(
    ("totals", "verdict"),
    [("fail 0", "T"), ("fail 1", "N"), ("cancelled 1", "N"), ("pass 1", "T")],
)
def test_node_s_totals_can_show_a_failure_that_no_case_does(totals, verdict):
    assert join(f"<testsuites>{PASS}<!-- {totals} --></testsuites>").verdict == verdict


def test_a_proof_and_a_failing_test_conflict():
    assert kern.join(HOLDS, kern.Source(suite(case("<failure/>")))).verdict == "B"


def test_a_folder_gives_its_reports_and_no_other_xml(tmp_path):
    (tmp_path / "pom.xml").write_text("<project><name>cart</name></project>")
    (tmp_path / "TEST-cart.xml").write_text(suite(PASS))
    assert kern.join(tmp_path).verdict == "T"
    (tmp_path / "TEST-tax.xml").write_text("<!-- by <tool> of <unknown> -->" + suite(case("<failure/>")))
    assert kern.join(tmp_path).verdict == "F"
    (tmp_path / "TEST-tax.xml").write_text("")
    assert kern.join(tmp_path).verdict == "N"


def test_traces_and_attachments_are_kept(tmp_path):
    (tmp_path / "shot.png").touch()
    body = """<properties><property name="attachment" value="trace.zip"/></properties>
        <failure message="no">at tax.js:3</failure><system-out>[[ATTACHMENT|shot.png]]</system-out>"""
    (tmp_path / "report.xml").write_text(suite(case(body)))
    details = kern.join(tmp_path / "report.xml").claims[0].evidence[0].details
    assert details["attachments"] == [str(tmp_path / "shot.png"), "trace.zip"]
    assert (details["basis"], details["traceback"]) == ("reported", "at tax.js:3")
