import json
from dataclasses import replace
from pathlib import Path

import pytest

from kern.frontends.github import results
from kern.frontends.github.attribution import Attribution
from kern.report.findings import findings
from tests.support.github import AWKWARD, CONTRACTS, TOKEN
from tests.support.projects import write
from tests.support.reports import HOSTILE, claim, many, observed, report, saying, with_changes

PASS, TIMEOUT = claim("a", observed("passed")), claim("b", observed("timeout"), path="b.py", line=3)


def published(job, given, **inputs):
    """As for a change that is not to blame for what was not measured."""
    plan = replace(job.prepare(**inputs), base="main")
    excuses = [Attribution(each, True, "it is old") for each in findings(given)]
    results.of_report(given, plan, job.state, excuses).save(job.state)
    return job.publish()


@pytest.mark.parametrize(
    ("kind", "verdict", "code", "places"),
    [("T", "T", 0, []), ("F", "F", 1, [2]), ("B", "B", 1, [3]), ("vacuous", "N", 1, [2])],
)
def test_a_contract(job, kind, verdict, code, places):
    write(job.workspace, {"formal/spec.smt2": CONTRACTS[kind]})
    done = job.run(contract="formal/spec.smt2")
    assert (done.verdict, done.code, done.conclusion) == (verdict, code, ["success", "failure"][code])
    assert [each.split("::")[1].partition(",")[2] for each in done.commands] == [
        f"file=formal/spec.smt2,line={line}" for line in places
    ]
    assert json.loads(done.counts) == json.loads(Path(done.json).read_text())["counts"] != {}
    assert done.summary == Path(done.markdown).read_text()
    assert {Path(each) for each in (done.json, done.sarif, done.junit, done.markdown, done.html)} == set(
        Path(done.reports).iterdir()
    )
    [check] = job.api.posted
    assert (check["path"], check["authorization"]) == ("/repos/owner/project/check-runs", f"Bearer {TOKEN}")
    assert (check["conclusion"], check["head_sha"]) == (done.conclusion, "f" * 40)


def test_an_ill_formed_contract_fails_on_its_line_with_no_verdict(job):
    write(job.workspace, {"spec.smt2": CONTRACTS["ill-formed"]})
    done = job.run(contract="spec.smt2")
    assert (done.code, hasattr(done, "verdict")) == (1, False)
    assert ",file=spec.smt2,line=2::" in done.commands[0]


@pytest.mark.parametrize(
    ("claims", "conclusion"),
    [
        ([PASS, TIMEOUT], "neutral"),
        ([claim("a", observed("skipped", "test"))], "neutral"),
        ([claim("a", observed("vacuous", "test"), waiver="known"), TIMEOUT], "neutral"),
        ([claim("a", observed("failed"), waiver="known"), PASS], "success"),
        ([claim("a", observed("vacuous", "test")), TIMEOUT], "failure"),
        ([claim("a", observed("unknown", "contract", change="weakened")), TIMEOUT], "failure"),
        ([claim("a", observed("errored", "code"))], "failure"),
    ],
)
def test_only_the_harness_makes_a_run_inconclusive(job, claims, conclusion):
    done = published(job, report(*claims))
    assert (done.conclusion, done.code) == (conclusion, conclusion == "failure")
    assert job.api.posted[0]["conclusion"] == conclusion


@pytest.mark.parametrize(("policy", "level", "code"), [("warn", "warning", 0), ("fail", "error", 1)])
def test_could_not_verify_is_never_shown_as_a_pass(job, policy, level, code):
    done = published(job, report(PASS, TIMEOUT), on_inconclusive=policy)
    assert (done.verdict, done.code) == ("N", code)
    assert done.commands[0].startswith(f"::{level} title=kern::N could not verify")
    assert done.summary.startswith("**Could not verify.**")
    [check] = job.api.posted
    assert check["conclusion"] == ["neutral", "failure"][code]
    assert check["output"]["title"].startswith("N could not verify")


@pytest.mark.parametrize(
    ("said", "is_disk_full", "conclusion"),
    [
        ("MemoryError", False, "failure"),
        ("MemoryError", True, "failure"),
        ("OSError: No space left on device", False, "failure"),
        ("OSError: No space left on device", True, "neutral"),
    ],
)
def test_a_step_that_died_is_n_and_fails_unless_the_disk_was_full(job, said, is_disk_full, conclusion):
    replace(job.prepare(), is_disk_full=is_disk_full, base="main").save(job.state)
    (job.state / "measure.log").write_text(f"Traceback\n{said}\n")
    done = job.publish()
    assert (done.verdict, done.conclusion, hasattr(done, "sarif")) == ("N", conclusion, False)
    assert said in done.summary


@pytest.mark.parametrize(
    ("event", "base", "category"),
    [("pull_request", "main", "kern/change/"), ("merge_group", "main", "kern/change/"), ("push", None, "")],
)
def test_a_change_has_a_category_of_its_own_in_code_scanning(job, event, base, category):
    def category_of(commit, **inputs):
        given = report(
            PASS, details={"since": {"ref": "main", "commit": commit, "files": []}} if base else {}
        )
        results.of_report(given, replace(job.prepare(**inputs), base=base), job.state).save(job.state)
        return json.loads(Path(job.publish().sarif).read_text())["runs"][0].get(
            "automationDetails", {"id": ""}
        )

    job.trigger(event, {})
    first = category_of("a")
    assert first["id"][:12] == category
    assert category_of("b") == first
    assert (category_of("a", matrix='{"python": "3.12"}') != first) == bool(base)


def test_part_of_a_branch_is_not_offered_to_code_scanning(job):
    job.trigger("push", {})
    done = published(job, report(PASS, details={"since": {"ref": "main", "commit": "a", "files": []}}))
    assert (done.verdict, hasattr(done, "sarif")) == ("T", False)


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([(403, {})], "checks: write"),
        ([(403, {"x-ratelimit-remaining": "0"})], "rate limit"),
        ([(429, {"retry-after": "3600"})], "rate limit"),
        ([(429, {"retry-after": "0"})] * 3, "rate limit"),
        ([(500, {})], "500"),
    ],
)
@pytest.mark.parametrize(("outcome", "code"), [("passed", 0), ("failed", 1), ("timeout", 0)])
def test_a_refusal_changes_no_verdict(job, answers, said, outcome, code):
    job.api.answers += answers
    done = published(job, given := report(claim("a", observed(outcome))))
    assert (done.verdict, done.code, len(job.api.requests)) == (given.verdict, code, len(answers))
    assert said in done.log.splitlines()[-1]


def test_a_short_rate_limit_is_waited_out(job):
    job.api.answers.append((403, {"retry-after": "0"}))
    published(job, report(TIMEOUT))
    assert (len(job.api.requests), len(job.api.posted)) == (2, 1)


def test_an_api_that_is_down_changes_no_verdict(job):
    job.api.shutdown()
    job.api.server_close()
    done = published(job, report(PASS))
    assert done.code == 0
    assert "could not be reached" in done.log


def test_with_no_token_nothing_is_posted(job):
    assert published(job, report(PASS), token="").code == 0
    assert job.api.requests == []


def test_annotations_that_the_runner_would_drop_go_to_the_check_run(job):
    done = published(job, many(400))
    assert [each.split()[0] for each in done.commands] == ["::error"] * 10 + ["::warning"] * 10
    posted = job.api.posted[0]["output"]["annotations"]
    assert len(posted) == 50
    assert not any(f"line={each['start_line']}::" in done.log for each in posted)


def test_each_difference_is_annotated_on_its_changed_line(job):
    done = published(job, with_changes())
    places = [(each.split()[0], each.split("::")[1].partition(",")[2]) for each in done.commands]
    assert (done.code, places) == (1, [("::error", "file=m.py,line=4"), ("::notice", "file=m.py,line=9")])


def test_users_text_is_never_a_command(job):
    done = published(job, saying(HOSTILE))
    assert [each.split()[0] for each in done.commands] == ["::error", "::warning", *["::notice"] * 3]
    for command in done.commands:
        properties = command.split("::")[1].partition(" ")[2].split(",")
        assert {each.partition("=")[0] for each in properties} <= {"title", "file", "line"}
        assert "$(id) %250A" in command
    assert len(job.api.posted) == 1


def test_paths_and_globs_one_on_each_line(job):
    files = [f"{AWKWARD}.smt2", "[x].smt2", "formal/a.smt2", "formal/deep/b.smt2"]
    write(job.workspace, dict.fromkeys([*files, "formal/README.md", "formal/plain.py", "x.smt2"], "\n"))
    assert job.prepare(contract=f"{AWKWARD}.smt2\r\n\n  [x].smt2\nformal/*\n").contracts == files


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"contract": "a.smt2 b.smt2"}, "one path or glob on each line"),
        ({"contract": "gone/*.smt2"}, "matches no contract"),
        ({"on_inconclusive": f"x\n{AWKWARD}"}, "write warn or fail"),
        ({"keep_ledger": "no"}, "write true or false"),
        ({"timeout": "1m"}, "timeout: '1m' is not a number"),
        ({"timeout": "nan"}, "positive number of seconds"),
        ({"working_directory": "gone"}, "no such folder"),
        ({"python": "gone"}, "no such Python"),
    ],
)
def test_a_wrong_input_fails_with_its_cause(job, inputs, said):
    done = job.run(**inputs)
    [command] = done.commands
    assert (done.code, done.conclusion) == (1, "failure")
    assert said in command
