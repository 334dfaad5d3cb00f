"""The check run, which is the only way to end as neutral."""

import json
import os
import time
from collections.abc import Sequence
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from kern.frontends.github.history import head_commit
from kern.frontends.github.state import Annotation, Result
from kern.report.terminal import printable

_MOST_ANNOTATIONS = 50  # In one request.
_ATTEMPTS, _LONGEST_WAIT, _SECONDS = 3, 60, 20


def post(result: Result, annotations: Sequence[Annotation], name: str, token: str) -> str | None:
    """Why it could not be posted, in kern's own words; None if it was."""
    placed = [_annotation(each) for each in annotations if each["path"]][:_MOST_ANNOTATIONS]
    body = {
        "name": name,
        "head_sha": head_commit(),
        "status": "completed",
        "conclusion": result.conclusion,
        "output": {"title": result.title, "summary": result.markdown, "annotations": placed},
    }
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/check-runs",
        json.dumps(body).encode(),
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json", "User-Agent": "kern"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    attempts_left = _ATTEMPTS
    while True:
        try:
            urlopen(request, timeout=_SECONDS).close()
            return None
        except HTTPError as refusal:
            refusal.close()
            wait, attempts_left = refusal.headers.get("retry-after", ""), attempts_left - 1
            if not (attempts_left and wait.isdecimal() and int(wait) <= _LONGEST_WAIT):
                return _reason(refusal)
            time.sleep(int(wait))
        except (OSError, HTTPException, ValueError) as problem:
            return f"the API could not be reached ({type(problem).__name__})"


def _reason(refusal: HTTPError) -> str:
    is_limited = "retry-after" in refusal.headers or refusal.headers.get("x-ratelimit-remaining") == "0"
    if is_limited or refusal.code == HTTPStatus.TOO_MANY_REQUESTS:
        return "the API's rate limit was reached"
    if refusal.code == HTTPStatus.FORBIDDEN:
        return "the token lacks `checks: write`, as it always does for a pull request from a fork"
    return f"the API answered {refusal.code}"


def _annotation(annotation: Annotation) -> dict[str, object]:
    return {
        "path": printable(annotation["path"]),
        "start_line": annotation["line"],
        "end_line": annotation["line"],
        "annotation_level": "failure" if annotation["level"] == "error" else annotation["level"],
        "title": annotation["title"],
        "message": annotation["message"],
    }
