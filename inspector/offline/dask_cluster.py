"""Running the per-file work on a Dask cluster, whose workers see the same files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib.metadata import version
from itertools import chain
from typing import Any

from inspector.offline.files import Item, Outcome, map_in_order
from inspector.system.errors import SettingsError
from inspector.system.tuning import tune_for_frames

PATIENCE_S = 10
MOST_FILES_PER_TASK = 16  # A task costs the scheduler about as much as a small frame.
TASKS_AHEAD_PER_THREAD = 8


@contextmanager
def map_on_cluster(
    work: Callable[[Item], Outcome], items: Sequence[Item], address: str
) -> Iterator[Iterator[Outcome]]:
    """The outcomes in order. Dask runs the tasks of a worker that dies again on another."""
    try:
        import distributed
    except ImportError:
        raise SettingsError('--scheduler needs the extra: pip install ".[cluster]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(f"--scheduler: {error}") from None
    with client:
        ahead = TASKS_AHEAD_PER_THREAD * _checked_threads(client)
        size = min(MOST_FILES_PER_TASK, len(items) // ahead + 1)
        tasks = (items[first : first + size] for first in range(0, len(items), size))
        executor = client.get_executor(pure=False)
        try:
            with closing(map_in_order(executor, partial(_each, work), tasks, ahead)) as done:
                yield chain.from_iterable(done)
        except (dask.KilledWorker, dask.CancelledError) as error:
            raise SettingsError(f"--scheduler: the cluster gave up: {error!r}") from None


def _checked_threads(client: Any) -> int:
    """Another version might give other verdicts."""
    try:
        client.wait_for_workers(1, timeout=PATIENCE_S)
    except TimeoutError:
        raise SettingsError(f"--scheduler: no worker joined in {PATIENCE_S} s") from None
    ours = version("inspector")
    for worker, theirs in client.run(version, "inspector", on_error="return").items():
        if theirs != ours:
            raise SettingsError(f"--scheduler: worker {worker} needs inspector {ours}: {theirs}")
    return max(1, sum(client.nthreads().values()))


def _each(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    tune_for_frames()
    return [work(item) for item in items]
