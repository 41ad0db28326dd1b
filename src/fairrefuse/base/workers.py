"""Where tasks execute. This is set in the environment, as it changes no result."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from fairrefuse.base.cluster import Result, Task, run_on_cluster
from fairrefuse.base.errors import FairReFuseError

# A stage sets this, as it knows what its process holds. In a user's program a fork may deadlock.
may_fork = False
_inherited: list[Callable[[], Any]] = []


def local_workers(tasks: int, threads: int) -> int:
    """How many processes to start for tasks of `threads` threads each; 0 threads shares the cores out."""
    setting = os.environ.get("FAIRREFUSE_WORKERS")
    if setting is None:
        if tasks < 2 or (cores := _cores() // max(1, threads)) < 2:
            return 1
        # One process more than cores, where the last task would otherwise run alone.
        return min(tasks, cores + (tasks % cores == 1))
    if not setting.isdecimal() or int(setting) < 1:
        raise FairReFuseError(f"FAIRREFUSE_WORKERS is {setting!r}. Set it to a whole number from 1.")
    return max(1, min(tasks, int(setting)))


def fan_out(
    work: Callable[[Task, int], Result], tasks: Sequence[Task], *, threads: int, in_process: bool = False
) -> Iterator[Result]:
    """Yield `work(task, threads)` for each task, as they finish. With `in_process` there are no workers."""
    if not in_process and (address := os.environ.get("FAIRREFUSE_SCHEDULER")):
        yield from run_on_cluster(address, partial(_run, work, threads), tasks)
        return
    workers = 1 if in_process else local_workers(len(tasks), threads)
    threads = threads or max(1, _cores() // workers)
    calls = [partial(_run, work, threads, task) for task in tasks]
    with _explaining_deaths(workers):
        if workers == 1:
            yield from (call() for call in calls)
        else:
            yield from (_forked if threads == 1 and _can_fork() else _spawned)(calls, workers)


def map_in_forks(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`work` of each task, in order. It is for tasks too short to be worth starting processes afresh."""
    workers = local_workers(len(tasks), 1) if _can_fork() else 1
    if workers == 1:
        return [work(task) for task in tasks]
    calls = [partial(_numbered, work, number, task) for number, task in enumerate(tasks)]
    with _explaining_deaths(workers):
        results = dict(_forked(calls, workers))
    return [results[number] for number in range(len(tasks))]


def _numbered(work: Callable[[Task], Result], number: int, task: Task) -> tuple[int, Result]:
    return number, work(task)


@contextmanager
def _explaining_deaths(workers: int) -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise FairReFuseError(
            "A worker process died, most likely for lack of memory. Set FAIRREFUSE_WORKERS lower than "
            f"{workers}, and run again."
        ) from None


def _cores() -> int:
    import joblib  # unlike `os`, it knows a container's limit

    return joblib.cpu_count()


def _run(work: Callable[[Task, int], Result], threads: int, task: Task) -> Result:
    # BLAS threads round differently by their number, and fight the other workers for cores.
    with threadpool_limits(1, "blas"):
        return work(task, threads or _cores())


def _can_fork() -> bool:
    """CUDA does not survive a fork, and nor do macOS's system libraries."""
    torch = sys.modules.get("torch")
    return may_fork and sys.platform == "linux" and not (torch and torch.cuda.is_available())


def _forked(calls: Sequence[Callable[[], Result]], workers: int) -> Iterator[Result]:
    """Forks inherit the imports and the tasks, which saves each worker seconds."""
    _inherited[:] = calls
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (os.getpid(),))
    try:
        for future in as_completed([pool.submit(_call_inherited, index) for index in range(len(calls))]):
            yield future.result()
    except BaseException:
        for child in multiprocessing.active_children():  # or an error would wait for the other tasks
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _inherited.clear()


def _call_inherited(index: int) -> Any:
    return _inherited[index]()


def _spawned(calls: Sequence[Callable[[], Result]], workers: int) -> Iterator[Result]:
    import joblib

    with joblib.parallel_config("loky", initializer=_start_worker, initargs=(os.getpid(),)):
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from pool(joblib.delayed(call)() for call in calls)


def _start_worker(parent: int) -> None:
    """A stage that is killed outright cannot stop its workers, so they watch for it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # A progress bar redirects these through a lock, which a fork may have copied while it was held.
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    threading.Thread(target=watch, daemon=True).start()
