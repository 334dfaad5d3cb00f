"""Desks whose solvers run on a dask cluster. Their checkers stay here."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from kern.gateway import SOLVER_SERVICE, desk
from kern.gateway.errors import UsageError
from kern.workers.remote import Cluster, RemoteWorker

# Each desk has a checker's process on this machine.
_MOST_DESKS = 64


@contextmanager
def desks_on(address: str, memory_mb: int) -> Iterator[tuple[Callable[[], desk.Desk], int]]:
    """A way to make such desks, and how many the cluster can keep busy."""
    try:
        cluster = Cluster(address)
    except ImportError:
        raise UsageError(
            "--scheduler needs dask: install kern with its extra, as in pip install '.[dask]'"
        ) from None
    except ValueError as problem:
        raise UsageError(f"--scheduler {address}: {problem}; write it like tcp://HOST:8786") from None
    with closing(cluster):
        capacity = min(_MOST_DESKS, cluster.threads or desk.cores())
        yield lambda: desk.Desk(memory_mb, RemoteWorker(cluster, SOLVER_SERVICE, memory_mb)), capacity
