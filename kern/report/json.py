"""The report for programs."""

import json
from io import StringIO

from kern.verdict.claims import Report


def render(report: Report) -> str:
    text = StringIO()  # `dumps` would first list every comma and bracket, at ten times the size.
    json.dump(report.to_dict(), text, indent=2)
    text.write("\n")
    return text.getvalue()
