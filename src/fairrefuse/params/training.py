"""What the train stages read."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairrefuse.params.base import (
    Amount,
    Count,
    Modalities,
    Name,
    Natural,
    PluginValues,
    Section,
    Seeds,
    Share,
    View,
)


class EncoderSettings(Section):
    sequences: Name = "transformer"
    rows: Name = "mlp"
    width: Annotated[Count, Field(le=4096, multiple_of=2)] = 32
    heads: Count = 4
    layers: Annotated[Count, Field(le=48)] = 1
    feed_forward: Annotated[Count, Field(le=16384)] = 64
    dropout: Annotated[Share, Field(lt=1)] = 0.1
    dropout_at: Literal["residuals", "everywhere"] = "residuals"
    max_frames: Annotated[Count, Field(ge=4, le=20_000)] = 596
    long_sequences: Literal["cut", "windows"] = "cut"

    @property
    def summarises(self) -> bool:
        """Whether a sequence reaches its encoder as one row of summaries."""
        return self.sequences == "summaries"

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("`encoder.width` must be a multiple of `encoder.heads`")
        return self


class TrainSettings(Section):
    balanced: bool = True
    balance_lengths: bool = True
    patience: Natural = 6
    cross_fit: bool = False
    precision: Literal["float32", "bfloat16"] = "float32"
    threads: Natural = 1
    deterministic: bool = True


class NetworkPlugins(View):
    encoders: PluginValues = Field(default={})
    variants: PluginValues = Field(default={})


class TrainParams(View):
    lr: Annotated[Amount, Field(gt=0)] = 0.002
    batch_size: Count = 32
    epochs: Count = 30
    seeds: Seeds = Field(default=[0])
    encoder: EncoderSettings = EncoderSettings()
    train: TrainSettings = TrainSettings()
    plugins: NetworkPlugins = NetworkPlugins()


class JointParams(TrainParams):
    modalities: Modalities = Field(default=["audio", "visual"])
