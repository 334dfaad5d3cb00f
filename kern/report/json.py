"""The report for programs."""

import json

from kern.verdict.claims import Report


def render(report: Report) -> str:
    return json.dumps(report.to_dict(), indent=2) + "\n"
