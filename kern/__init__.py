"""kern: a gate that says what was really measured.

The names in `__all__` are the whole public API. Every submodule is private.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kern.api.bundle import bundle
    from kern.api.check import check
    from kern.api.diff import diff
    from kern.api.gate import gate
    from kern.api.init import init
    from kern.api.join import join
    from kern.api.log import log
    from kern.api.mutate import mutate
    from kern.api.prove import prove
    from kern.api.test import test
    from kern.project.errors import ContractError, UsageError
    from kern.project.sources import Source
    from kern.verdict.belnap import Verdict
    from kern.verdict.claims import Claim, Report
    from kern.verdict.evidence import Evidence, Outcome, Owner

__all__ = [
    "Claim",
    "ContractError",
    "Evidence",
    "Outcome",
    "Owner",
    "Report",
    "Source",
    "UsageError",
    "Verdict",
    "bundle",
    "check",
    "diff",
    "gate",
    "init",
    "join",
    "log",
    "mutate",
    "prove",
    "test",
]

# Loaded on first use, so that `import kern` costs nothing, and each verb only what it needs.
_HOMES = {
    "verdict.belnap": ["Verdict"],
    "verdict.evidence": ["Evidence", "Outcome", "Owner"],
    "verdict.claims": ["Claim", "Report"],
    "project.errors": ["ContractError", "UsageError"],
    "project.sources": ["Source"],
    **{f"api.{name}": [name] for name in __all__ if name.islower()},
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kern.{home}"), name)
    raise AttributeError(f"module 'kern' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing the package `kern.gate` or `kern.bundle` would put it in place of the function."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
