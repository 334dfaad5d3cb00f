"""The report for programs."""

import json
from pathlib import Path
from typing import Any

from kern.verdict.claims import Report


def render(report: Report) -> str:
    return json.dumps(report.to_dict(), indent=2) + "\n"


def schema() -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(Path(__file__).with_name("report.schema.json").read_bytes())
    return loaded
