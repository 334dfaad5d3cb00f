"""The report as one page, which needs no script and loads nothing."""

from kern.report.html.page import render

__all__ = ["render"]
