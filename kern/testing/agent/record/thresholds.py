"""pytest-cov's threshold, which fails a session in which every test passed."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ..roles import KERNS_OWN


def has_threshold(options: Any) -> bool:
    """Asked before pytest-cov starts, while it can still be turned off."""
    if not getattr(options, "cov_source", None) or options.no_cov:
        return False
    if options.cov_fail_under is not None:
        return bool(options.cov_fail_under)
    coverage = import_module("coverage")
    try:
        return bool(coverage.Coverage(config_file=options.cov_config).get_option("report:fail_under"))
    except coverage.CoverageException:
        return True  # pytest-cov will refuse the configuration too, and say why.


def omit_agent(plugin: Any) -> None:
    """A bare `--cov` measures all that runs, and kern's own files would change the total."""
    for name in ("cov", "combining_cov"):
        if measure := getattr(getattr(plugin, "cov_controller", None), name, None):
            ours = (str(each if each.suffix else each / "*") for each in KERNS_OWN)
            measure.set_option("report:omit", [*(measure.get_option("report:omit") or ()), *ours])


def shortfall(plugin: Any) -> str:
    """Empty unless the threshold was missed."""
    total = getattr(plugin, "cov_total", None)
    if total is None or not (least := plugin.options.cov_fail_under):
        return ""
    if not import_module("coverage.results").should_fail_under(total, least, plugin.options.cov_precision):
        return ""
    return f"the tests cover {total:.2f}% of the code, and pytest-cov requires {least:g}%"
