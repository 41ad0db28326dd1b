"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def torch_session(threads: int) -> Iterator[torch.device]:
    """A GPU if there is one. The caller's thread count and random stream are put back afterwards."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    previous = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[0] if device.type == "cuda" else []):
            yield device
    finally:
        torch.set_num_threads(previous)
