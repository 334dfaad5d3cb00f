"""Keeping what an earlier run wrote from passing for the result of one that gave no verdict."""

from collections.abc import Iterable, Sequence

import click

from kern.project.errors import fault
from kern.project.outputs import is_among, kind_of_output, write_whole
from kern.report.formats import FORMATS, render
from kern.report.terminal import printable
from kern.verdict.claims import Report


def withdraw_reports(paths: Iterable[str], inputs: Sequence[str | None], cause: str) -> list[str]:
    """Overwrites each earlier report of kern's with verdict N. Returns a note for each that it cannot."""
    report, notes = Report(claims=(fault("kern", f"no verdict: {cause}"),)), []
    for path in paths:
        if (kind := kind_of_output(path)) and kind in FORMATS and not is_among(path, inputs):
            try:
                write_whole(path, click.unstyle(render(report, kind)))
            except OSError as problem:
                notes.append(f"kern: {printable(path)} is from an earlier run: {problem.strerror}")
    return notes


def earlier_bundles(paths: Iterable[str | None]) -> list[str]:
    """A bundle stays: it may be the only copy of its evidence, and is true of the sources in it."""
    bundles = (path for path in paths if path and kind_of_output(path) == "bundle")
    return [f"kern: {printable(path)} is from an earlier run, and was left as it was" for path in bundles]


def after_usage_error(words: Sequence[str], cause: str) -> list[str]:
    """For a command line that click could not parse, so that its outputs are not known from click."""
    outputs, others, rest = [], [], iter(words)
    for word in rest:
        option, has_value, value = word.partition("=")
        if option == "--output":
            outputs.append((value if has_value else next(rest, "")).partition("=")[2])
        else:
            others += [word, *rest] if word == "--" else [word]
    return withdraw_reports(outputs, others, cause) + earlier_bundles(others if "bundle" in words[:1] else ())
