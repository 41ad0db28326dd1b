"""What the export stage reads: everything that the model was made with."""

from pydantic import ConfigDict

from fairrefuse.params.base import Name, Section
from fairrefuse.params.fusion import FusionParams, RulePlugins
from fairrefuse.params.ingest import IngestParams, SourcePlugins
from fairrefuse.params.methods import ConsistencyParams, ConsistencySettings
from fairrefuse.params.training import NetworkPlugins, TrainParams

# The keys that a model stores, and that `FairReFuseClassifier` takes as `settings`.
MODEL_SETTINGS = (
    "lr",
    "batch_size",
    "epochs",
    "encoder",
    "train",
    "consistency",
    "fusion",
    "reading",
    "extract",
    "plugins",
)


class ModelSettings(Section):
    method: Name | None = None


class Plugins(SourcePlugins, NetworkPlugins, RulePlugins):
    model_config = ConfigDict(extra="forbid")


class ExportParams(IngestParams, TrainParams, ConsistencyParams, FusionParams):
    consistency: ConsistencySettings = ConsistencySettings()  # type: ignore[assignment]
    plugins: Plugins = Plugins()
    model: ModelSettings = ModelSettings()
