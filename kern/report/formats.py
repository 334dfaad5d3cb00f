"""The output formats by name. Each is the module of that name, loaded only when it is asked for."""

from importlib import import_module

from kern.verdict.claims import Report

FORMATS = ("text", "json", "junit", "sarif", "markdown", "html")


def render(report: Report, format_name: str) -> str:
    rendered: str = import_module(f"kern.report.{format_name}").render(report)
    return rendered
