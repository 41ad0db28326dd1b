"""The paper's settings, in the shape of params.yaml, and what the built-in sources share."""

from collections.abc import Collection, Sequence
from typing import Any

from fairrefuse.errors import FairReFuseError


def paper_settings(
    *, lr: float, batch_size: int, long_sequences: str, reference: str | None
) -> dict[str, Any]:
    return {
        "lr": lr,
        "batch_size": batch_size,
        "epochs": 50,
        "modalities": ["audio", "visual"],
        "data": {"reference": reference},
        "encoder": {
            "width": 256,
            "heads": 8,
            "layers": 1,
            "feed_forward": 2048,
            "dropout": 0.1,
            "max_frames": 596,
            "long_sequences": long_sequences,
        },
        "train": {"balanced": False, "threads": 0},
        "fusion": {"balanced": False, "threshold": "argmax"},
    }


def check_modalities(wanted: Sequence[str], offered: Collection[str], source: str) -> None:
    if unknown := [name for name in wanted if name not in offered]:
        raise FairReFuseError(
            f"`modalities` names {', '.join(unknown)}, but {source} has {', '.join(offered) or 'none'}. "
            "Choose among those, or run `fairrefuse use` again."
        )
