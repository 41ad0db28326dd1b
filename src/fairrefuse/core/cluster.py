"""Runs on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from fairrefuse.core.errors import FairReFuseError

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_on_cluster(address: str, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Yield results as they finish. Dask gives a lost worker's task to another, where it resumes."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise FairReFuseError(
            "FAIRREFUSE_SCHEDULER is set, but Dask is not installed. Run `pip install 'dask[distributed]'`."
        ) from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairReFuseError(
            f"No Dask scheduler answers at FAIRREFUSE_SCHEDULER={address} ({error}). Start one, or unset it."
        ) from None
    with client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", flush=True)
        try:
            for future in as_completed(client.map(work, tasks, pure=False), loop=client.loop):
                yield future.result()
        except KilledWorker:
            raise FairReFuseError(
                "Several Dask workers died on one fit. Give them more memory, and run again to resume."
            ) from None
