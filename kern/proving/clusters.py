"""Worker pairs whose solvers run on a dask cluster. Their checkers stay here."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from kern.project.errors import UsageError
from kern.proving import pool
from kern.proving.services import SOLVER_SERVICE
from kern.workers.remote import Cluster, RemoteWorker

# Each pair has a checker's process on this machine.
_MOST_PAIRS = 64


@contextmanager
def pairs_on(address: str, memory_mb: int) -> Iterator[tuple[Callable[[], pool.WorkerPair], int]]:
    """A way to make such pairs, and how many the cluster can keep busy."""
    try:
        cluster = Cluster(address)
    except ImportError:
        raise UsageError(
            "--scheduler needs dask: install kern with its extra, as in pip install '.[dask]'"
        ) from None
    except ValueError as problem:
        raise UsageError(f"--scheduler {address}: {problem}; write it like tcp://HOST:8786") from None
    with closing(cluster):
        capacity = min(_MOST_PAIRS, cluster.threads or pool.cores())
        yield lambda: pool.WorkerPair(memory_mb, RemoteWorker(cluster, SOLVER_SERVICE, memory_mb)), capacity
