"""The report for programs."""

import json
from io import StringIO
from pathlib import Path
from typing import Any

from kern.verdict.claims import Report


def render(report: Report) -> str:
    text = StringIO()  # `dumps` would first list every comma and bracket, at ten times the size.
    json.dump(report.to_dict(), text, indent=2)
    return text.getvalue() + "\n"


def schema() -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(Path(__file__).with_name("report.schema.json").read_bytes())
    return loaded
