"""The modules that the kinds of worker run."""

from contextlib import AbstractContextManager
from importlib import import_module

CHECKER_SERVICE = "kern.proving.checker.service"
SOLVER_SERVICE = "kern.prover.service"
INFERENCE_SERVICE = "kern.inference.service"
_READERS_OF_SMTLIB = ["kern.proving.checker.scripts", "kern.smtlib.parser"]
_USED_BY_BOTH = ("kern.workers.serve", "kern.logic.transport", "kern.checker.models.confirmation")


def preforked_workers(is_python: bool, has_solver: bool) -> AbstractContextManager[None]:
    """Starts the first workers now, so that they load their modules while this process loads the verb's.

    A small proof is mostly imports. Without this it takes over a fifth longer, or nearly half under load.
    """
    from kern.workers.children import preforked

    readers = ["kern.proving.checker.functions"] if is_python else _READERS_OF_SMTLIB
    if not has_solver:
        return preforked({CHECKER_SERVICE: [*readers, *_USED_BY_BOTH]})
    for module in _USED_BY_BOTH:  # Once here, rather than in each.
        import_module(module)
    return preforked({CHECKER_SERVICE: readers, SOLVER_SERVICE: []})
