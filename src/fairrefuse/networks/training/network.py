"""An encoder joined to a variant's head."""

from typing import Self

import numpy as np
import torch
from torch import nn

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays
from fairrefuse.networks.debiasing.head import Head
from fairrefuse.networks.encoders.layers.cross_attention import CrossAttentionEncoder
from fairrefuse.networks.training.checkpoint import Checkpoint
from fairrefuse.networks.training.dataset import Dataset
from fairrefuse.networks.training.network_spec import NetworkSpec


def _encoder(spec: NetworkSpec, modality: str) -> nn.Module:
    name, kind = spec.encoder_name(modality), "sequences" if spec.inputs[modality].sequence else "rows"
    module = registry.load("encoders", name, spec.plugins.encoders.get(name))
    if kind not in getattr(module, "READS", [kind]):
        raise FairReFuseError(
            f"`encoder.{kind}` is {name}, which cannot read {kind}. Choose another encoder."
        )
    if len(spec.inputs) > 1 and not hasattr(module.Encoder, "tokens"):
        raise FairReFuseError(f"The encoder {name} gives no tokens to attend to. Set `cross_attention: []`.")
    return module.Encoder(spec.inputs[modality].width, spec.encoder)


class Network(nn.Module):
    """The encoder and head that `spec` describes. Several inputs are joined by cross-attention."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        settings = spec.encoder
        encoders = [_encoder(spec, modality) for modality in spec.inputs]
        self.encoder = encoders[0] if len(encoders) == 1 else CrossAttentionEncoder(encoders, settings)
        variant = registry.load("variants", spec.variant, spec.plugins.variants.get(spec.variant)).Variant
        self.head: Head = variant(settings.width, spec.groups, settings.dropout)
        self.width = settings.width

    def encode(self, dataset: Dataset, chunk: np.ndarray) -> torch.Tensor:
        features = self.encoder(*dataset.batch(chunk))
        if features.shape != (len(chunk), self.width):
            raise FairReFuseError(
                f"The encoder returned the shape {list(features.shape)} for {len(chunk)} samples. "
                f"Return [sample, settings.width], which is {[len(chunk), self.width]}."
            )
        return features

    @torch.no_grad()
    def encode_items(self, dataset: Dataset, items: np.ndarray) -> torch.Tensor:
        """phi(x) of each item, without dropout. `items` must be in ascending order."""
        self.eval()
        features = torch.empty(len(items), self.width, device=dataset.device)
        for chunk in dataset.chunks(items):
            features[np.searchsorted(items, chunk)] = self.encode(dataset, chunk).float()
        return features

    @torch.no_grad()
    def apply_to(self, dataset: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logit and embedding of each of the ascending `rows`; NaN for a sample without input.

        A sample's windows are averaged by their observed frames.
        """
        items = dataset.items_of(rows)
        features = self.encode_items(dataset, items)
        logits = self.head(features).float().diff(dim=1)
        outputs = torch.cat([logits, features], dim=1).cpu().numpy() * dataset.observed[items, None]
        owners = np.searchsorted(rows, dataset.rows[items])
        sums = np.column_stack([np.bincount(owners, column, len(rows)) for column in outputs.T])
        totals = np.bincount(owners, dataset.observed[items], minlength=len(rows))[:, None]
        means = np.divide(sums, totals, out=np.full(sums.shape, np.nan), where=totals > 0).astype(np.float32)
        return means[:, 0], means[:, 1:]

    def weights(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_weights(self, weights: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> Self:
        # The initial weights are discarded, so they should not use up the caller's random stream.
        with torch.random.fork_rng(devices=[]):
            network = cls(checkpoint.spec)
        network.load_weights(checkpoint.weights)
        return network
