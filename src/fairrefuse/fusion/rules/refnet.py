"""The paper's referee network.

With two classes its loss is that of a logistic regression on each modality's positive probability
and consistency. That is solved to its optimum, so no learning rate or seed plays a part.
"""

import numpy as np
import torch

from fairrefuse.core.fold import Targets
from fairrefuse.core.storage import Arrays
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import filled, fit_linear
from fairrefuse.fusion.referee import RefNet
from fairrefuse.params.fusion import FusionSettings


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_linear(_inputs(evidence), targets)


@torch.no_grad()
def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    positive, consistency = torch.from_numpy(filled(state, _inputs(evidence))).chunk(2, dim=1)
    logits = _network(state)(torch.stack([1 - positive, positive], dim=2), consistency)
    return logits.softmax(dim=1)[:, 1].numpy()


def _inputs(evidence: Evidence) -> np.ndarray:
    return np.hstack([evidence.probabilities, evidence.consistency])


def _network(state: Arrays) -> RefNet:
    on_probability, on_consistency = torch.tensor(state["weights"]).chunk(2)
    positive = torch.stack([torch.zeros_like(on_probability), on_probability, on_consistency], dim=1).ravel()
    with torch.device("meta"):
        network = RefNet(len(on_probability))
    weight, bias = torch.stack([torch.zeros_like(positive), positive]), np.append(0.0, state["bias"])
    network.linear.load_state_dict({"weight": weight, "bias": torch.tensor(bias)}, assign=True)
    return network
