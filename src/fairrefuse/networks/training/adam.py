"""torch's fused Adam through its functional form.

`torch.optim.Adam` imports the compiler, which adds 2 to 3 s to every process that trains.
benchmarks/start_up.py measures it.
"""

from collections.abc import Iterable

import torch
from torch.optim.adam import adam

from fairrefuse.base.storage import Arrays


class Adam:
    """Adam with torch's defaults, whose state can be stored as arrays."""

    def __init__(self, parameters: Iterable[torch.nn.Parameter], lr: float) -> None:
        self._parameters = list(parameters)
        self._lr = lr
        self._state = {
            "mean": [torch.zeros_like(parameter) for parameter in self._parameters],
            "square": [torch.zeros_like(parameter) for parameter in self._parameters],
            "steps": [parameter.new_zeros(()) for parameter in self._parameters],
        }

    @torch.no_grad()
    def step(self) -> None:
        """Apply the accumulated gradients, and clear them."""
        gradients = {
            index: weight.grad for index, weight in enumerate(self._parameters) if weight.grad is not None
        }
        means, squares, steps = ([tensors[index] for index in gradients] for tensors in self._state.values())
        adam(
            [self._parameters[index] for index in gradients],
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._lr,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        for parameter in self._parameters:
            parameter.grad = None

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self._named_state().items()}

    def load(self, arrays: Arrays) -> None:
        for name, tensor in self._named_state().items():
            tensor.copy_(torch.tensor(arrays[name]))

    def _named_state(self) -> dict[str, torch.Tensor]:
        return {
            f"{kind}/{n}": tensor for kind, tensors in self._state.items() for n, tensor in enumerate(tensors)
        }
