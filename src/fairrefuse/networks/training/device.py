"""Where and how torch computes."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from fairrefuse.base.errors import FairReFuseError


def chosen_device() -> torch.device:
    """The one that FAIRREFUSE_DEVICE names, or else the current GPU if there is one."""
    name = os.environ.get("FAIRREFUSE_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device(name)
    gpu, count = re.fullmatch(r"cuda(?::(\d+))?", name), torch.cuda.device_count()
    if not gpu or int(gpu[1] or 0) >= count:
        choices = ", ".join(["cpu", *(f"cuda:{index}" for index in range(count))])
        raise FairReFuseError(f"FAIRREFUSE_DEVICE is {name!r}. Unset it, or choose from: {choices}.")
    return torch.device("cuda", int(gpu[1] or torch.cuda.current_device()))


def seed_torch(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` would also seed the GPUs that are not ours, and whose state nothing puts back."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


@contextmanager
def torch_session(threads: int, *, deterministic: bool = False) -> Iterator[torch.device]:
    """float32 with gradients, whatever the caller has set. Their settings and random streams are put back."""
    device = chosen_device()
    gpus = [device.index] if device.type == "cuda" else []
    with ExitStack() as session:
        session.callback(torch.set_num_threads, torch.get_num_threads())
        session.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
        session.enter_context(torch.inference_mode(False))
        session.enter_context(torch.enable_grad())
        session.enter_context(torch.random.fork_rng(devices=gpus))
        if gpus:
            session.enter_context(torch.cuda.device(device))
        # CPU kernels repeat anyway, at a given thread count.
        if gpus and deterministic and not torch.are_deterministic_algorithms_enabled():
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True)
            session.callback(torch.use_deterministic_algorithms, False)
        yield device
