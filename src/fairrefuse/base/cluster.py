"""Tasks on a Dask cluster. Whatever goes wrong with it ends the wait, with a message."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar
from warnings import catch_warnings, filterwarnings

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.library import PACKAGE, digest, files_in

Task = TypeVar("Task")
Result = TypeVar("Result")

POLL_SECONDS = 0.2
WAIT_SECONDS = 600  # a batch queue may take minutes to start a worker


def run_on_cluster(address: str, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Yield results as they finish. Dask gives a lost worker's task to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise FairReFuseError(
            "FAIRREFUSE_SCHEDULER is set, but Dask is not installed. Run `pip install 'dask[distributed]'`."
        ) from None
    patience = _wait_seconds()
    # Dask logs the tracebacks of the faults that get a message here.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairReFuseError(
            f"No Dask scheduler answers at FAIRREFUSE_SCHEDULER={address} ({error}). Start one, or unset it."
        ) from None
    with client, catch_warnings():
        filterwarnings("ignore", "Sending large graph")  # a fold is sent with each task
        try:
            yield from _results(client, work, tasks, patience)
        except KilledWorker:
            raise FairReFuseError(
                "Several Dask workers died on one task. Give them more memory, and run again to resume."
            ) from None


def installed_code() -> str:
    return digest(files_in(PACKAGE))


def _wait_seconds() -> int:
    setting = os.environ.get("FAIRREFUSE_WAIT", str(WAIT_SECONDS))
    if not setting.isdecimal():
        raise FairReFuseError(f"FAIRREFUSE_WAIT is {setting!r}. Set it to a whole number of seconds.")
    return int(setting)


def _results(
    client: Any, work: Callable[[Task], Result], tasks: Sequence[Task], patience: int
) -> Iterator[Result]:
    import cloudpickle

    def run(sent: bytes) -> bytes:
        """A local function is sent whole, and the task as bytes, so the scheduler needs no fairrefuse."""
        from fairrefuse.base import cluster

        return cluster.run_sent(sent)

    address, checked = client.scheduler.address, set[str]()
    _require_workers(client, address, checked, patience)
    pending = {client.submit(run, cloudpickle.dumps((work, task)), pure=False) for task in tasks}
    while pending:
        time.sleep(POLL_SECONDS)
        done = {future for future in pending if future.done()}
        _require_workers(client, address, checked, patience if done != pending else None)
        for future in done:
            try:
                failed, outcome = cloudpickle.loads(future.result())
            except (CancelledError, OSError):
                raise _lost(address) from None
            if failed:
                raise outcome
            yield outcome
        pending -= done


def run_sent(sent: bytes) -> bytes:
    """On a worker: whether the task failed by the user's fault, and that error or the result."""
    import cloudpickle

    work, task = cloudpickle.loads(sent)
    try:
        return cloudpickle.dumps((False, work(task)))
    except (FairReFuseError, OSError) as error:
        return cloudpickle.dumps((True, error))


def _require_workers(client: Any, address: str, checked: set[str], patience: int | None) -> None:
    """Check the code of each worker that has joined. Unless `patience` is None, wait that long for one."""

    def code_of_worker() -> str:
        from fairrefuse.base import cluster

        return cluster.installed_code()

    start, told = time.monotonic(), False
    while not (workers := _workers(client, address)) and patience is not None:
        if time.monotonic() - start >= patience:
            raise FairReFuseError(
                f"The Dask cluster at {address} has had no worker for {patience} s. "
                "Start some or raise FAIRREFUSE_WAIT, and run again to resume."
            )
        if not told:
            print(f"Waiting up to {patience} s for workers to join {address}.", flush=True)
        told = True
        time.sleep(POLL_SECONDS)
    new = sorted(workers - checked)
    answers = client.run(code_of_worker, workers=new, on_error="return") if new else {}
    for worker, answer in answers.items():
        if isinstance(answer, OSError):  # it left in the meantime
            continue
        if answer != installed_code():
            fault = (
                f"cannot import fairrefuse ({answer})" if isinstance(answer, Exception) else "has other code"
            )
            raise FairReFuseError(
                f"The Dask worker {worker} {fault}. Start the workers in the study's folder and environment."
            )
        checked.add(worker)


def _workers(client: Any, address: str) -> set[str]:
    if client.status == "running":
        with suppress(OSError, AttributeError):  # the second, if the client has just dropped its connection
            return set(client.nthreads())
    raise _lost(address)


def _lost(address: str) -> FairReFuseError:
    return FairReFuseError(
        f"The connection to the Dask scheduler at {address} was lost. Restart it, and run again to resume."
    )
