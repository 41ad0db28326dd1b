"""Scoring new samples with a model, through the code that scored the pipeline's test people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.fold import UNKNOWN
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording, Sample
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.model.frame_rate import Pace, at_trained_rate
from fairrefuse.model.stored import Model
from fairrefuse.networks.embedded import Embedded
from fairrefuse.networks.training.coverage import Rows
from fairrefuse.networks.training.fitting import embed
from fairrefuse.networks.training.network_spec import Input


@dataclass(frozen=True)
class ModalityOutputs:
    """What a model makes of one modality of some samples, before fusion."""

    embedded: Embedded
    pooled: Pooled
    consistency: np.ndarray | None  # None without a neighbour bank
    paces: Mapping[str, Pace] = field(default_factory=dict)  # by sample id


def apply_modalities(model: Model, samples: Sequence[Sample]) -> dict[str, ModalityOutputs]:
    """Each modality's networks, applied to the samples in the model's columns and at its frame rate."""
    sample_ids, outputs = [sample_id for sample_id, _ in samples], {}
    for name, modality in model.modalities.items():
        recordings, paces = {}, {}
        steps, fewest_frames = modality.novelty.steps, modality.novelty.fewest_frames
        for sample_id, found in samples:
            if name in found:
                recording = _as_trained(found[name], modality.input, f"The {name} of sample {sample_id}")
                recordings[sample_id], paces[sample_id] = at_trained_rate(recording, steps, fewest_frames)
        pooled = Pooled.of(
            recordings.items(), sample_ids, modality.input.features, sequence=modality.input.sequence
        )
        outputs[name] = replace(
            apply_modality(model, name, sample_ids, recordings.items(), pooled), paces=paces
        )
    return outputs


def apply_modality(
    model: Model,
    name: str,
    sample_ids: Sequence[str],
    recordings: Iterable[tuple[str, Recording]],
    pooled: Pooled,
) -> ModalityOutputs:
    """One modality's networks. `recordings` are read once, and only by an encoder of frames."""
    modality = model.modalities[name]
    inputs = recordings if modality.input.framewise else Rows(sample_ids, pooled)
    parts = np.full(len(sample_ids), UNKNOWN)
    embedded = embed(modality.checkpoints, {name: lambda: inputs}, sample_ids, parts)
    consistency = modality.bank.score(embedded, pooled, model.description.k) if modality.bank else None
    return ModalityOutputs(embedded, pooled, consistency)


def fuse(model: Model, outputs: Mapping[str, ModalityOutputs]) -> tuple[np.ndarray, np.ndarray]:
    """Scores and 0/1 predictions."""
    evidence = Evidence.of(
        {name: output.embedded for name, output in outputs.items()},
        {name: output.consistency for name, output in outputs.items() if output.consistency is not None},
        {name: output.pooled for name, output in outputs.items()},
    )
    return model.fusion.apply(evidence)


def score_table(model: Model, sample_ids: list[str], outputs: Mapping[str, ModalityOutputs]) -> pd.DataFrame:
    """A row for each sample: its score, prediction and severity, each modality's part, and two flags."""
    scores, predictions = fuse(model, outputs)
    columns = {"sample_id": sample_ids, "score": scores, "prediction": predictions}
    columns |= model.fusion.estimate_severity(scores)
    for name, output in outputs.items():
        columns[f"{name}_probability"] = output.embedded.probabilities
        if output.consistency is not None:
            columns[f"{name}_consistency"] = output.consistency
    missing = {name: ~output.embedded.present for name, output in outputs.items()}
    unusual = {
        name: model.modalities[name].novelty.unusual(output.pooled)
        | np.array([output.paces.get(sample_id) == "unfit" for sample_id in sample_ids])
        for name, output in outputs.items()
    }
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
