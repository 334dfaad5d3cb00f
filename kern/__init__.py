"""kern: a gate that says what was really measured.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kern.gateway.errors import ContractError, UsageError
    from kern.gateway.sources import Source
    from kern.gateway.verbs import check, join, prove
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
    "check",
    "join",
    "prove",
]

# Searched on first use, so that `import kern` costs nothing.
_HOMES = "verdict.belnap verdict.evidence verdict.claims gateway.errors gateway.sources gateway.verbs"


def __getattr__(name: str) -> object:
    for home in _HOMES.split() if name in __all__ else ():
        if hasattr(module := import_module(f"kern.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'kern' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
