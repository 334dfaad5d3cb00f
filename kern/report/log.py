"""The ledger's entries, for a person or a program."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from kern.report.terminal import printable
from kern.verdict.claims import JSON_FORMAT


def render(entries: Sequence[Mapping[str, Any]], format_name: str) -> str:
    if format_name == "json":
        return json.dumps({"format": JSON_FORMAT, "entries": entries}, indent=2) + "\n"
    by_subject: dict[str, list[str]] = {}
    for entry in entries:
        evidence, when = entry["evidence"], datetime.fromisoformat(entry["last_seen"]).astimezone()
        times = f" {entry['times']} times" if entry["times"] > 1 else ""
        code = "+".join(entry[key][:8] for key in ("code", "data") if entry[key])
        by_subject.setdefault(entry["subject"], []).append(
            f"  {when:%Y-%m-%d %H:%M:%S}  code {code}  {evidence['verdict']} "
            f"{evidence['source']} {evidence['outcome']}{times}: {evidence['message']}"
        )
    blocks = ["\n".join(map(printable, [subject, *lines])) for subject, lines in by_subject.items()]
    return ("\n\n".join(blocks) or "Nothing is on record yet. `kern gate` keeps the ledger.") + "\n"
