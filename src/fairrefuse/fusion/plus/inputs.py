"""What experts read: every modality's scaled means and summaries, as one matrix."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.fusion.evidence import Evidence


@dataclass(frozen=True)
class Inputs:
    """Some samples, ready for a learner. An empty cell is 0, which is the training people's mean."""

    columns: np.ndarray  # [row, column]: each modality's means, flags for its empty means, then its summaries
    modality: np.ndarray  # [column], an index into `evidence.pooled`
    is_summary: np.ndarray  # [column]
    gains: np.ndarray  # [column], the factor that follows asinh. 0 for a flag
    centres: np.ndarray  # [column], what was subtracted before that
    evidence: Evidence  # the same rows, unscaled. An expert reads only its `pooled`

    @classmethod
    def of(cls, evidence: Evidence, scalers: Arrays) -> Self:
        """`scalers` come from `fit_scalers`. Empty summaries get no flags, as those would tell the length."""
        blocks, gains, centres = [], [], []
        for index, pooled in enumerate(evidence.pooled.values()):
            scaler = Scaler(**unnest(f"scaler{index}", scalers))
            means, flags = scaler.transform_with_gaps(pooled.means), np.zeros(len(scaler.gappy))
            gains += [scaler.gain, flags]
            centres += [scaler.mean, flags]
            if "means_only" in scalers:  # the first plus: no summaries, and an absent modality is flagged
                blocks += [means, means[:, :0]]
                continue
            scaler = Scaler(**unnest(f"summary_scaler{index}", scalers))
            varies = scaler.gain > 0
            blocks += [
                means * pooled.present[:, None],
                scaler.transform(pooled.summaries).compress(varies, axis=1),
            ]
            gains.append(scaler.gain[varies])
            centres.append(scaler.mean[varies])
        block_of_column = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        layout = (
            block_of_column // 2,
            block_of_column % 2 == 1,
            np.concatenate(gains),
            np.concatenate(centres),
        )
        return cls(np.hstack(blocks), *layout, evidence)

    def uncompressed(self) -> np.ndarray:
        """`columns` with the asinh undone, so that each is a linear function of its feature."""
        scaled = self.gains > 0
        restored = np.sinh((self.columns / np.where(scaled, self.gains, 1) + self.centres).clip(-30, 30))
        return np.where(scaled, restored, self.columns)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, columns=self.columns[rows], evidence=self.evidence.take(rows))


def fit_scalers(evidence: Evidence, targets: Targets) -> Arrays:
    """A scaler for each modality's means, and one for its summaries."""
    scalers: Arrays = {}
    for index, pooled in enumerate(evidence.pooled.values()):
        scalers |= nest(f"scaler{index}", Scaler.fit(pooled.means, targets.people).arrays())
        scalers |= nest(f"summary_scaler{index}", Scaler.fit(pooled.summaries, targets.people).arrays())
    return scalers
