"""Where and how torch computes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def torch_session(threads: int, *, deterministic: bool = False) -> Iterator[torch.device]:
    """A GPU if there is one. The caller's settings and random stream are put back afterwards."""
    on_gpu = torch.cuda.is_available()
    previous_threads = torch.get_num_threads()
    # CPU kernels repeat anyway, at a given thread count.
    force_determinism = on_gpu and deterministic and not torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(threads)
    if force_determinism:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    try:
        with torch.random.fork_rng(devices=[0] if on_gpu else []):
            yield torch.device("cuda" if on_gpu else "cpu")
    finally:
        torch.set_num_threads(previous_threads)
        if force_determinism:
            torch.use_deterministic_algorithms(False)
