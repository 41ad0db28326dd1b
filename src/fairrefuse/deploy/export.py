"""The export stage: one run of one method, gathered into a model."""

from fairrefuse import layout
from fairrefuse.consistency import Bank
from fairrefuse.deploy.model import Branch, Description, Model, count_people
from fairrefuse.features.pooled import Pooled
from fairrefuse.fusion.methods import choose_method
from fairrefuse.fusion.protocol import Fusion
from fairrefuse.params.export import ExportParams
from fairrefuse.roster import load_runs
from fairrefuse.storage import read_arrays, unnest
from fairrefuse.training.checkpoint import load_checkpoints


def export_model(params: ExportParams) -> None:
    """The first run is taken: picking the best would choose by noise, or by test people."""
    method = choose_method(params, params.model.method)
    runs = list(load_runs(params.seeds))
    run, roster = runs[0]
    branches = {}
    for name in params.modalities:
        folder = f"{name}/{method.variant}"
        checkpoints = load_checkpoints(layout.CHECKPOINTS / folder / run.name)
        bank = Bank.restore(unnest("bank", read_arrays(run.file(layout.CONSISTENCY / folder))[0]))
        pooled = Pooled.load(layout.modality_table(layout.POOLED, name))
        branches[name] = Branch.of(checkpoints, bank, pooled, roster)
    description = Description(
        method=method.name,
        variant=str(method.variant),
        rule=method.rule,
        k=params.consistency.k,
        seed=run.seed,
        fold=run.fold,
        runs=len(runs),
        people=count_people(roster),
        source=params.data.source,
        attribute=params.data.attribute,
        reading=params.reading.model_dump(mode="json"),
    )
    fusion = Fusion.restore(method.rule, read_arrays(run.file(layout.FUSION / method.name))[0])
    Model(description, branches, fusion).save(layout.MODEL)
