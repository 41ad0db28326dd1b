"""The paper's settings, in the shape of params.yaml, and what the built-in sources share."""

from collections.abc import Collection, Sequence
from typing import Any

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ReadingSettings

PHQ_CUTOFF = 10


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


def feature_sets(
    settings: ReadingSettings, modality: str, offered: Collection[str], default: Sequence[str]
) -> Sequence[str]:
    chosen = settings.audio_features if modality == "audio" else settings.visual_features
    if unknown := [name for name in chosen if name not in offered]:
        raise FairReFuseError(
            f"`reading.{modality}_features` names {', '.join(unknown)}. Choose among {', '.join(offered)}."
        )
    return chosen or default


def interview_preset(audio: list[str], visual: list[str]) -> dict[str, Any]:
    reading = {"audio_features": audio, "visual_features": visual, "cutoff": PHQ_CUTOFF}
    paper = paper_settings(lr=0.0005, batch_size=64, long_sequences="windows", reference="male")
    return paper | {"reading": reading}


def check_modalities(wanted: Sequence[str], offered: Collection[str], source: str) -> None:
    if unknown := [name for name in wanted if name not in offered]:
        raise FairReFuseError(
            f"`modalities` names {', '.join(unknown)}, but {source} has {', '.join(offered) or 'none'}. "
            "Choose among those, or run `fairrefuse use` again."
        )
