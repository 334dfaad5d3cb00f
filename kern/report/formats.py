"""The output formats. To add one, write kern/report/NAME.py with `render(report) -> str`, and add a line
to `REPORT_FORMATS` in kern/project/outputs.py. A format's module is loaded only when it is asked for.
"""

from importlib import import_module

from kern.project.outputs import REPORT_FORMATS
from kern.verdict.claims import Report

FORMATS = tuple(REPORT_FORMATS)


def render(report: Report, format_name: str) -> str:
    name = "survey" if format_name == "text" and "survey" in report.details else format_name
    rendered: str = import_module(f"kern.report.{name}").render(report)
    return rendered
