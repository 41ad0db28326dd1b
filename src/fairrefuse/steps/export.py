"""One run of one method, gathered into a model."""

from pathlib import Path
from typing import Any

from fairrefuse.assessment.composition import shares_of
from fairrefuse.base import paths, registry
from fairrefuse.base.storage import read_arrays, read_json, read_table, unnest
from fairrefuse.cohort.fold import Run, load_runs
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import MODEL_SETTINGS, Params
from fairrefuse.fusion.consistency import NeighbourBank
from fairrefuse.fusion.methods import choose_method, needs_bank
from fairrefuse.fusion.plus.correction import is_corrected
from fairrefuse.fusion.plus.groups import further_attributes
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.model.frame_rate import trained_steps
from fairrefuse.model.novelty import Novelty
from fairrefuse.model.stored import Description, ModalityModel, Model
from fairrefuse.networks.training.checkpoint import load_checkpoints
from fairrefuse.networks.training.coverage import describe_cut
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.recordings.pretrained import recorded_pins

# Extra methods for the report, which are no part of a model.
_SWEEPS = {"consistency": {"sweep"}, "fusion": {"plus": {"frontier"}}}


def gather_model(params: Params, root: Path = Path(), run: Run | None = None) -> Model:
    """One run's model, by default the first's: picking the best would choose by noise, or by test people."""
    method = choose_method(params, params.model.method)
    run, fold = next(pair for pair in load_runs(params.seeds, root) if run in (None, pair[0]))
    modalities, warnings = {}, list[str]()
    for name in params.modalities:
        folder = f"{name}/{method.variant}"
        checkpoints = load_checkpoints(root / paths.CHECKPOINTS / folder / run.name)
        bank = None
        if needs_bank(method.rule):
            arrays, _ = read_arrays(run.file(root / paths.CONSISTENCY / folder))
            bank = NeighbourBank.restore(unnest("bank", arrays))
        pooled = Pooled.load(root / paths.modality_table(paths.POOLED, name))
        rows = (fold.split == "train") & pooled.present
        novelty = Novelty.fit(pooled.take(rows), fold.people[rows])
        novelty = novelty.with_steps(trained_steps(root / paths.modality_table(paths.FEATURES, name)))
        warnings += filter(None, [describe_cut(name, pooled.frames, params.encoder)])
        modalities[name] = ModalityModel(checkpoints, bank, novelty)
    extract = {
        name: recorded_pins(name, block, root) for name, block in params.extract.items() if name in modalities
    }
    used: dict[registry.Kind, list[str]] = {
        "sources": [params.data.source],
        "extractors": [block.extractor for block in extract.values()],
        "encoders": [own.checkpoints[0].spec.encoder_name(name) for name, own in modalities.items()],
        "variants": [str(method.variant)],
        "rules": [method.rule],
        "experts": params.fusion.plus.experts if method.rule == "plus" else [],
    }
    settings = params.model_dump(mode="json", include=set(MODEL_SETTINGS), exclude=_SWEEPS)  # type: ignore[arg-type]
    settings["extract"] = {name: block.model_dump(mode="json") for name, block in extract.items()}
    settings["plugins"] = {
        kind: {name: values for name, values in settings["plugins"][kind].items() if name in names}
        for kind, names in used.items()
        if kind in settings["plugins"]
    }
    samples = read_table(root / paths.SAMPLES)
    state = read_arrays(run.file(root / paths.FUSION / method.name))[0]
    fusion, corrected = Fusion.restore(method.rule, state, params.plugins.rules.get(method.rule)), []
    if method.rule == "plus" and is_corrected(fusion.state):
        corrected = [params.data.attribute, *further_attributes(params.fusion.plus.attributes, samples)]
    plan = ReadPlan.model_validate(read_json(root / paths.FINDINGS)["plan"]).for_model(
        {name: modality.input.features for name, modality in modalities.items()},
        {name: modality.input.sequence for name, modality in modalities.items()},
        params.reading.where,
    )
    description = Description(
        method=method.name,
        variant=str(method.variant),
        rule=method.rule,
        k=params.consistency.k,
        seed=run.seed,
        fold=run.fold,
        runs=len(params.seeds) * read_table(root / paths.SPLITS, ["fold"])["fold"].nunique(),
        people={split: len(set(fold.people[fold.rows(split)])) for split in ("train", "validation")},
        cohort=shares_of(samples.iloc[fold.rows("train", "validation")]),
        source=params.data.source,
        attribute=params.data.attribute,
        corrected=corrected,
        warnings=warnings,
        plan=plan.as_data(),
        reading=_without_names(settings.pop("reading")) | {"where": plan.preferred_rows},
        settings=settings,
        plugin_hashes={
            kind: {name: registry.file_digest(kind, name) for name in names if registry.is_plugin(kind, name)}
            for kind, names in used.items()
        },
    )
    return Model(description, modalities, fusion)


def _without_names(reading: dict[str, Any]) -> dict[str, Any]:
    """The reading settings, less the names of this study's single files."""
    patterns = [name for name in reading["ignore"] if "*" in name or not (Path(name).suffix or "/" in name)]
    return reading | {"ignore": patterns}
