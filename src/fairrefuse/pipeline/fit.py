"""The pipeline's stages for one run of one method, in memory."""

from collections.abc import Sequence

import pandas as pd

from fairrefuse.core.fold import Fold, Run
from fairrefuse.core.pooled import Pooled
from fairrefuse.fusion.consistency import score_cohort, scores_key
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.methods import choose_method
from fairrefuse.fusion.protocol import fit_fusion, fitting_rows
from fairrefuse.model.scoring import Sample
from fairrefuse.model.stored import Description, ModalityModel, Model, count_people
from fairrefuse.params.study import StudyParams
from fairrefuse.training.fitting import embed, plan_fits, train_to_end


def fit_model(
    samples: Sequence[Sample], subjects: pd.DataFrame, splits: pd.DataFrame, params: StudyParams
) -> Model:
    """`subjects` and `splits` are the tables that ingest would write, for one fold."""
    method, run = choose_method(params, params.model.method), Run(params.seeds[0], fold=0)
    variant, fold = str(method.variant), Fold.of(subjects, splits)
    branches, embedded, consistency, pooled = {}, {}, {}, {}
    for name in params.modalities:
        streams = {name: {sample_id: found[name] for sample_id, found in samples if name in found}.items}
        fits = plan_fits(variant, streams, fold, params, run)
        checkpoints = {fit.held_out_part: train_to_end(fit) for fit in fits}
        embedded[name] = embed(checkpoints, streams, fold.sample_ids, fold.part)
        pooled[name] = Pooled.of(streams[name](), fold.sample_ids)
        bank, scores = score_cohort(embedded[name], pooled[name], fold, params.consistency)
        consistency[name] = scores[scores_key(None)]
        branches[name] = ModalityModel.of(checkpoints, bank, pooled[name], fold)
    evidence, rows = (
        Evidence.of(embedded, consistency, pooled),
        fitting_rows(method.rule, fold, params.fusion),
    )
    description = Description(
        method=method.name,
        variant=variant,
        rule=method.rule,
        k=params.consistency.k,
        seed=run.seed,
        fold=run.fold,
        people=count_people(fold),
    )
    return Model(description, branches, fit_fusion(method.rule, evidence, fold, rows, params.fusion))
