"""Where and how torch computes."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.networks.encoders.layers.kernels import cpu_features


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


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for it. Without them, it is 100 times slower than float32."""
    features = cpu_features()
    return device.type == "cuda" or any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def mixed_precision(device: torch.device, precision: str) -> torch.autocast:
    """For the encoder's forward pass alone: weights, heads and losses stay float32."""
    return torch.autocast(
        device.type, torch.bfloat16, enabled=precision == "bfloat16" and has_bfloat16(device)
    )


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
