"""What a reviewer accepts in an approving review, as if it were `acknowledged` in the base's configuration.

This asks GraphQL, since REST does not say who edited a review, and anyone with write access can. The words
name the commit, since GitHub moves a review's own commit to the new head after some force pushes.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from kern.frontends.github.history import event
from kern.frontends.github.state import Plan
from kern.gate.changes.contracts import ADVICE
from kern.report.terminal import printable
from kern.verdict.claims import Report
from kern.verdict.evidence import Evidence

_QUERY = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    author { login }
    headRefOid
    reviews(first: 100, after: $after, states: [APPROVED, CHANGES_REQUESTED, DISMISSED]) {
      pageInfo { hasNextPage endCursor }
      nodes {
        state body url submittedAt lastEditedAt authorCanPushToRepository
        author { __typename login }
        editor { login }
} } } } }"""
_WORDS = re.compile(r"[ \t]*(`?)kern accept ([0-9a-f]{40,64}) +(.*\S)\1\s*")
_QUEUED = re.compile(r"(?:refs/heads/)?gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+")
_MOST_PAGES, _SECONDS, _MOST_LINES = 20, 20, 20
_BY_REVIEW = "; if that is meant, a reviewer can accept it, with the words in the job's summary"
_HOW = (
    "If these changes are meant, a reviewer with write access, other than the author, can approve the pull "
    "request with these lines in the review, and then re-run this job. A push voids them."
)

_Json = dict[str, Any]


class _Unread(Exception):
    """In kern's own words."""


def read(plan: Plan, token: str) -> None:
    """Fills in the plan's `head`, `accepted` and `unaccepted`. With no answer, nothing is accepted."""
    given = event()
    queued = _QUEUED.fullmatch(given.get("merge_group", {}).get("head_ref", ""))
    if not (number := int(queued[1]) if queued else given.get("pull_request", {}).get("number")):
        return
    plan.head = given.get("pull_request", {}).get("head", {}).get("sha", "")
    try:
        pages = list(_pages(number, token))
        plan.head = plan.head or pages[-1]["headRefOid"]  # A push takes it out of the queue.
        reviews = [each for page in pages for each in page["reviews"]["nodes"]]
        _weigh(sorted(reviews, key=lambda each: each["submittedAt"]), _login(pages[0]["author"]), plan)
    except (_Unread, LookupError, TypeError) as problem:
        why = problem if isinstance(problem, _Unread) else "the API's answer has another shape"
        plan.accepted, plan.unaccepted = {}, [f"The reviews could not be read: {why}."]


def _pages(number: int, token: str) -> Iterator[_Json]:
    if not (token and (url := os.environ.get("GITHUB_GRAPHQL_URL"))):
        raise _Unread("there is no token, or no API")
    owner, _, name = os.environ["GITHUB_REPOSITORY"].partition("/")
    variables = {"owner": owner, "name": name, "number": number, "after": None}
    for _ in range(_MOST_PAGES):
        body = json.dumps({"query": _QUERY, "variables": variables}).encode()
        request = Request(url, body, {"Content-Type": "application/json", "User-Agent": "kern"})
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            with urlopen(request, timeout=_SECONDS) as response:
                answer = json.load(response)
        except HTTPError as refusal:
            refusal.close()
            raise _Unread(f"the API answered {refusal.code}") from None
        except (OSError, HTTPException, ValueError) as problem:
            raise _Unread(f"the API could not be reached ({type(problem).__name__})") from None
        if "errors" in answer:  # With status 200, and perhaps a part of the data.
            raise _Unread("the API refused; the job needs the permission `pull-requests: read`")
        yield (page := answer["data"]["repository"]["pullRequest"])
        if not page["reviews"]["pageInfo"]["hasNextPage"]:
            return
        variables["after"] = page["reviews"]["pageInfo"]["endCursor"]
    raise _Unread(f"there are more than {100 * _MOST_PAGES:,}")


def _login(actor: _Json | None) -> str:
    """Empty for an account that was deleted."""
    return re.sub(r"[^\w-]", "?", actor["login"]) if actor else ""


def _weigh(reviews: list[_Json], author: str, plan: Plan) -> None:
    withdrawn = {_login(each["author"]): n for n, each in enumerate(reviews) if each["state"] != "APPROVED"}
    for place, review in enumerate(reviews):
        who = _login(review["author"])
        if not (lines := list(filter(None, map(_WORDS.fullmatch, review["body"].split("\n"))))):
            continue
        names = [each[3] for each in lines if each[2] == plan.head]
        objections = {
            "it is no approval, or was dismissed or followed by a request for changes": (
                withdrawn.get(who, -1) >= place
            ),
            "it is the author's": who == author,
            # A workflow that the author wrote can approve as a bot.
            "it is not a person's": not who or review["author"]["__typename"] != "User",
            "they have no write access": review["authorCanPushToRepository"] is not True,
            "someone else edited it": bool(review["lastEditedAt"]) and _login(review["editor"]) != who,
            "it names another commit": not names,
        }
        if objection := next((each for each, holds in objections.items() if holds), None):
            plan.unaccepted.append(
                f"The review by {who or 'a deleted account'} accepts nothing: {objection}."
            )
        else:
            plan.accepted |= dict.fromkeys(
                names, f"accepted by {who} for {plan.head[:12]}, in {review['url']}"
            )


def advised(report: Report, plan: Plan) -> Report:
    """In a pull request, the configuration is the base's, so it is no use to list a change there."""
    if not plan.head:
        return report
    reworded = {
        id(each): replace(each, message=each.message.removesuffix(ADVICE) + ("" if c.waiver else _BY_REVIEW))
        for c in report.claims
        for each in filter(_is_a_change, c.evidence)
    }
    claims = (replace(c, evidence=tuple(reworded.get(id(e), e) for e in c.evidence)) for c in report.claims)
    idle = tuple(f"`{name}` is acknowledged, but" for name in plan.accepted)  # It may be for another job.
    return replace(
        report, claims=tuple(claims), warnings=tuple(w for w in report.warnings if not w.startswith(idle))
    )


def instructions(report: Report, plan: Plan) -> tuple[str, str]:
    """For a reviewer, if the report has changes to accept: what to do, and the lines."""
    open_claims = (each for each in report.claims if not each.waiver)
    names = _unique(each.part for claim in open_claims for each in filter(_is_a_change, claim.evidence))
    if not names or not (plan.head or plan.unaccepted):
        return "", ""
    for wider in ("[", "::"):  # A test covers its cases, and a file all that is in it.
        if len(names) > _MOST_LINES:
            names = _unique(each.partition(wider)[0] if "::" in each else each for each in names)
    lines = (f"kern accept {plan.head} {each}" for each in names if plan.head)
    return " ".join([_HOW, *_unique(map(printable, plan.unaccepted))[-5:]]), "\n".join(map(printable, lines))


def _is_a_change(evidence: Evidence) -> bool:
    return "change" in evidence.details


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
