"""The consistency stage: each sample's agreement with its training neighbours, in one modality."""

from functools import partial
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.storage import Arrays, atomically, nest, write_arrays
from fairrefuse.base.workers import fan_out
from fairrefuse.cohort.fold import Fold, Run, load_runs
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import ConsistencySettings, Params
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.fusion.methods import needs_bank
from fairrefuse.networks.embedded import Embedded


def score_runs(modality: str, params: Params, root: Path = Path(), *, in_process: bool = False) -> None:
    """Score the variants that are joined to a rule that reads consistency."""
    variants = [variant for variant, rules in params.methods.items() if any(map(needs_bank, rules))]
    tasks = [(variant, *run) for run in load_runs(params.seeds, root) for variant in variants]
    work = partial(_score, modality, params.consistency, root.resolve())
    recalls = []
    with atomically(root / paths.CONSISTENCY / modality) as draft:
        draft.mkdir()
        for file, arrays in fan_out(work, tasks, threads=1, in_process=in_process):
            write_arrays(arrays, draft / file)
            recalls.append(float(arrays.get("recall", 1)))
    if recalls and params.consistency.search == "approximate" and not in_process:
        print(
            f"{modality}: in every run, the search found at least {min(recalls):.1%} of the exact neighbours."
        )


def _score(
    modality: str, settings: ConsistencySettings, root: Path, task: tuple[str, Run, Fold], threads: int
) -> tuple[Path, Arrays]:
    variant, run, fold = task
    pooled = Pooled.load(root / paths.modality_table(paths.POOLED, modality))
    embedded = Embedded.load(run.file(root / paths.EMBEDDINGS / modality / variant))
    bank, scores = score_cohort(embedded, pooled, fold, settings)
    return run.file(Path(variant)), {**scores, **nest("bank", bank.arrays())}
