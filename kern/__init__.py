"""kern: a gate that says what was really measured.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kern.gateway.bundling import bundle
    from kern.gateway.errors import ContractError, UsageError
    from kern.gateway.gating import gate
    from kern.gateway.log import log
    from kern.gateway.mutating import mutate
    from kern.gateway.sources import Source
    from kern.gateway.testing import test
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
    "bundle",
    "check",
    "gate",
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
    "gateway.errors": ["ContractError", "UsageError"],
    "gateway.sources": ["Source"],
    "gateway.verbs": ["check", "join", "prove"],
    "gateway.testing": ["test"],
    "gateway.mutating": ["mutate"],
    "gateway.gating": ["gate"],
    "gateway.bundling": ["bundle"],
    "gateway.log": ["log"],
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kern.{home}"), name)
    raise AttributeError(f"module 'kern' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
