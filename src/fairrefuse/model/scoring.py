"""Scoring new samples with a model, through the code that scored the pipeline's test people."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.fold import UNKNOWN
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.recording import Recording, Sample
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.model.stored import Model
from fairrefuse.training.fitting import embed
from fairrefuse.training.network_spec import Input


def score_samples(model: Model, samples: Sequence[Sample]) -> pd.DataFrame:
    """A row for each sample: its score and prediction, each modality's part in them, and two flags."""
    sample_ids = [sample_id for sample_id, _ in samples]
    embedded, consistency, pooled, unusual = {}, {}, {}, {}
    for name, modality in model.modalities.items():
        recordings = {
            sample_id: _as_trained(found[name], modality.input, f"The {name} of sample {sample_id}")
            for sample_id, found in samples
            if name in found
        }
        parts = np.full(len(samples), UNKNOWN)
        embedded[name] = embed(modality.checkpoints, {name: recordings.items}, sample_ids, parts)
        pooled[name] = Pooled.of(recordings.items(), sample_ids, modality.input.features)
        consistency[name] = modality.bank.score(embedded[name], pooled[name], model.description.k)
        unusual[name] = modality.novelty.unusual(pooled[name].means)
    scores, predictions = model.fusion.apply(Evidence.of(embedded, consistency, pooled))
    columns = {"sample_id": sample_ids, "score": scores, "prediction": predictions}
    for name in model.modalities:
        columns |= {
            f"{name}_probability": embedded[name].probabilities,
            f"{name}_consistency": consistency[name],
        }
    missing = {name: ~outputs.present for name, outputs in embedded.items()}
    return pd.DataFrame(
        {**columns, "missing_modalities": _listed(missing), "unusual_modalities": _listed(unusual)}
    )


def _as_trained(recording: Recording, trained: Input, subject: str) -> Recording:
    """Its columns in the model's order. Those that the model does not know are left out."""
    if trained.sequence != (recording.times is not None):
        wanted = "a sequence of frames with times" if trained.sequence else "one row"
        raise FairReFuseError(f"{subject} should be {wanted}, as it was in training.")
    position = _positions(recording.features, trained.features)
    if missing := [feature for feature in trained.features if feature not in position]:
        raise FairReFuseError(
            f"{subject} lacks {len(missing)} of the model's columns: {abridge(missing, 20)}. "
            "Extract the features as they were for training."
        )
    values = recording.values[:, [position[feature] for feature in trained.features]]
    return Recording(trained.features, values, recording.times)


def _positions(given: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """Where each column is. Letter case is ignored unless it tells two columns apart, as F1 from f1."""
    alike = Counter(name.casefold() for names in (given, wanted) for name in names)
    in_any_case = {name.casefold(): index for index, name in enumerate(given)}
    respelled = {
        name: in_any_case[name.casefold()]
        for name in wanted
        if name.casefold() in in_any_case and alike[name.casefold()] == 2
    }
    return respelled | {name: index for index, name in enumerate(given)}


def _listed(flags: Mapping[str, np.ndarray]) -> list[str]:
    return [" ".join(np.array(list(flags))[row]) for row in np.column_stack(list(flags.values()))]
