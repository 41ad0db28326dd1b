"""The consistency stage: each sample's agreement with its training neighbours, in one modality."""

from pathlib import Path

from fairrefuse.core import paths
from fairrefuse.core.embedded import Embedded
from fairrefuse.core.fold import load_runs
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import atomically, nest, write_arrays
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.params.methods import ConsistencyParams


def score_runs(modality: str, params: ConsistencyParams, root: Path = Path()) -> None:
    pooled = Pooled.load(root / paths.modality_table(paths.POOLED, modality))
    with atomically(root / paths.CONSISTENCY / modality) as draft:
        for run, fold in load_runs(params.seeds, root):
            for variant in params.methods:
                embedded = Embedded.load(run.file(root / paths.EMBEDDINGS / modality / variant))
                bank, scores = score_cohort(embedded, pooled, fold, params.consistency)
                write_arrays({**scores, **nest("bank", bank.arrays())}, run.file(draft / variant))
