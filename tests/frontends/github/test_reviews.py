import json
from pathlib import Path

import pytest

from kern.frontends.github import reviews
from kern.frontends.github.state import Plan
from tests.support.github import FINE, TOKEN
from tests.support.reports import claim, observed, report

HEAD, NAME = "a" * 40, "test_a.py::test_b[x `y`]"
WORDS = f"kern accept {HEAD} {NAME}"


def review(body=WORDS, by="reviewer", kind="User", **others):
    usual = {"state": "APPROVED", "authorCanPushToRepository": True, "lastEditedAt": None, "editor": None}
    author = by and {"__typename": kind, "login": by}
    return usual | {"body": body, "author": author, "url": "link", "submittedAt": "2026-01-01"} | others


def read(job, given, token=TOKEN):
    job.api.pull_request |= {"reviews": given, "headRefOid": HEAD}
    reviews.read(plan := Plan(), token)
    return plan


@pytest.mark.parametrize(
    ("given", "objection"),
    [
        ([review(f"Fine.\r\n```\r\n{WORDS} \r\n```")], None),
        ([review(f"`{WORDS}`", lastEditedAt="then", editor={"login": "reviewer"})], None),
        ([review("", state="CHANGES_REQUESTED"), review("", "other"), review(), review("Still fine.")], None),
        ([review(by="author")], "the author's"),
        ([review(kind="Bot")], "not a person's"),
        ([review(by=None)], "not a person's"),
        ([review(authorCanPushToRepository=False)], "no write access"),
        ([review(lastEditedAt="then", editor={"login": "author"})], "someone else edited"),
        ([review(lastEditedAt="then")], "someone else edited"),
        ([review(WORDS.replace(HEAD, "b" * 40))], "another commit"),
        ([review(state="DISMISSED")], "dismissed"),
        ([review(), review("", "other"), review("", state="CHANGES_REQUESTED")], "request for changes"),
        ([review(), None], "another shape"),
        ([review(f"> {WORDS}\nI would not write {WORDS}")], ""),
    ],
)
def test_whose_words_count(job, given, objection):
    job.trigger("pull_request", {"pull_request": {"number": 7, "head": {"sha": HEAD}}})
    plan = read(job, given)
    assert list(plan.accepted) == ([NAME] if objection is None else [])
    assert [objection in each for each in plan.unaccepted] == ([True] if objection else [])


def test_an_acceptance_holds_in_the_merge_queue_if_it_can_be_read(job):
    job.trigger(
        "merge_group", {"merge_group": {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{'c' * 40}"}}
    )
    assert list(read(job, [review()]).accepted) == [NAME]
    assert job.api.queries[0]["variables"]["number"] == 7
    refused = read(job, [review()], "another token")
    assert (refused.accepted, "pull-requests: read" in refused.unaccepted[0]) == ({}, True)


def test_many_cases_take_one_line():
    flags = (
        claim(f"t{n}", observed("unknown", "test", part=f"a.py::t[{n}]", change="deleted")) for n in range(30)
    )
    assert reviews.instructions(report(*flags), Plan(head=HEAD))[1] == f"kern accept {HEAD} a.py::t"


def test_the_summarys_words_accept_a_change_and_the_report_says_who_did(job):
    job.open_pull_request(FINE, {"other.smt2": None})
    blocked = job.run(on_inconclusive="fail")
    [words] = [line for line in blocked.summary.splitlines() if line.startswith("kern accept")]
    assert (blocked.code, words) == (1, f"kern accept {job.head} other.smt2")
    job.api.pull_request["reviews"] = [review(words)]
    job.set(GITHUB_EVENT_NAME="pull_request_review")
    done = job.run(on_inconclusive="fail")
    assert (done.verdict, done.code, "kern accept" in done.summary) == ("T", 0, False)
    waivers = {each["name"]: each.get("waiver") for each in json.loads(Path(done.json).read_text())["claims"]}
    assert waivers == {
        "spec.smt2:3": None,
        "other.smt2": f"accepted by reviewer for {job.head[:12]}, in link",
    }
    assert "accepted by reviewer" in done.summary
    assert TOKEN not in (job.state / "plan.json").read_text()
