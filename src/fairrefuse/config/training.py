"""The `encoder` and `train` blocks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairrefuse.config.types import Count, Name, Natural, Settings, Share


class EncoderSettings(Settings):
    sequences: Name = "transformer"
    """The encoder of frames: transformer, summaries or a plugin. `init` chooses by the cohort's size."""
    rows: Name = "mlp"
    """The encoder of one-row modalities: mlp or a plugin."""
    width: Annotated[Count, Field(le=4096, multiple_of=2)] = 32
    """The width of tokens, of the embedding and of the MLP."""
    heads: Count = 4
    """The transformer's attention heads."""
    layers: Annotated[Count, Field(le=48)] = 1
    """The transformer's layers."""
    feed_forward: Annotated[Count, Field(le=16384)] = 64
    """The width of the transformer's feed-forward layers."""
    dropout: Annotated[Share, Field(lt=1)] = 0.1
    """The dropout rate."""
    dropout_at: Literal["residuals", "everywhere"] = "residuals"
    """residuals, or everywhere. That adds attention weights and feed-forward units."""
    max_frames: Annotated[Count, Field(ge=4, le=20_000)] = 596
    """The most frames that an encoder reads at once."""
    long_sequences: Literal["cut", "windows"] = "windows"
    """windows averages over a longer recording; cut keeps its start."""

    @property
    def summarises(self) -> bool:
        """Whether a sequence reaches its encoder as one row of summaries."""
        return self.sequences == "summaries"

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("`encoder.width` must be a multiple of `encoder.heads`")
        return self


class TrainSettings(Settings):
    balanced: bool = True
    """Weight both classes equally."""
    balance_lengths: bool = True
    """Where a recording's length predicts the label, weight that away in training."""
    patience: Natural = 6
    """Epochs without improvement before stopping. 0: never stop."""
    cross_fit: bool = False
    """Train five networks, so that every training person has a held-out score."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """float32, or bfloat16 for mixed precision."""
    threads: Natural = 1
    """Threads for each network. They affect rounding, so with 0, for all cores, results vary by machine."""
    deterministic: bool = True
    """Use only repeatable GPU kernels."""
