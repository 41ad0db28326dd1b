"""Where runs execute. This is set in the environment, as it changes no result."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import joblib

from fairrefuse.core.cluster import Result, Task, run_on_cluster
from fairrefuse.core.errors import FairReFuseError


def local_workers(tasks: int, threads: int) -> int:
    """How many processes to start for tasks of `threads` threads each; 0 threads shares the cores out."""
    setting = os.environ.get("FAIRREFUSE_WORKERS")
    if setting is None:
        return max(1, min(tasks, joblib.cpu_count() // max(1, threads)))
    if not setting.isdecimal() or int(setting) < 1:
        raise FairReFuseError(f"FAIRREFUSE_WORKERS is {setting!r}. Set it to a whole number from 1.")
    return max(1, min(tasks, int(setting)))


def fan_out(work: Callable[[Task, int], Result], tasks: Sequence[Task], *, threads: int) -> Iterator[Result]:
    """Yield `work(task, threads)` for each task, as they finish."""
    if address := os.environ.get("FAIRREFUSE_SCHEDULER"):
        yield from run_on_cluster(address, partial(_on_worker, work, threads), tasks)
        return
    workers = local_workers(len(tasks), threads)
    threads = threads or max(1, joblib.cpu_count() // workers)
    if workers == 1:
        yield from (work(task, threads) for task in tasks)
        return
    with joblib.parallel_config("loky", initializer=_die_with, initargs=(os.getpid(),)):
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from pool(joblib.delayed(work)(task, threads) for task in tasks)


def _on_worker(work: Callable[[Task, int], Result], threads: int, task: Task) -> Result:
    return work(task, threads or joblib.cpu_count())


def _die_with(parent: int) -> None:
    """A stage that is killed outright cannot stop its workers, so they watch for it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
