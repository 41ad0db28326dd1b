"""The export stage: one run of one method, gathered into a model."""

from fairrefuse.core import paths
from fairrefuse.core.fold import load_runs
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import read_arrays, unnest
from fairrefuse.fusion.consistency import NeighbourBank
from fairrefuse.fusion.methods import choose_method
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.model.stored import Description, ModalityModel, Model, count_people
from fairrefuse.params.export import ExportParams
from fairrefuse.training.checkpoint import load_checkpoints


def export_model(params: ExportParams) -> None:
    """The first run is taken: picking the best would choose by noise, or by test people."""
    method = choose_method(params, params.model.method)
    runs = list(load_runs(params.seeds))
    run, fold = runs[0]
    branches = {}
    for name in params.modalities:
        folder = f"{name}/{method.variant}"
        checkpoints = load_checkpoints(paths.CHECKPOINTS / folder / run.name)
        bank = NeighbourBank.restore(unnest("bank", read_arrays(run.file(paths.CONSISTENCY / folder))[0]))
        pooled = Pooled.load(paths.modality_table(paths.POOLED, name))
        branches[name] = ModalityModel.of(checkpoints, bank, pooled, fold)
    description = Description(
        method=method.name,
        variant=str(method.variant),
        rule=method.rule,
        k=params.consistency.k,
        seed=run.seed,
        fold=run.fold,
        runs=len(runs),
        people=count_people(fold),
        source=params.data.source,
        attribute=params.data.attribute,
        reading=params.reading.model_dump(mode="json"),
    )
    fusion = Fusion.restore(method.rule, read_arrays(run.file(paths.FUSION / method.name))[0])
    Model(description, branches, fusion).save(paths.MODEL)
