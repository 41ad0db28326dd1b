# DVC does not follow imports, so each stage lists its code; a test compares the lists with the imports.
# Outputs that hold or derive from per-person rows have `push: false`.
stages:
  validate:
    cmd: sh stages/run validate
    params:
      - params.yaml:
    deps:
      - plugins
      - src/fairrefuse/rules
      - src/fairrefuse/sources
      - src/fairrefuse/variants
      - stages/run
      - stages/validate.py
      - src/fairrefuse/__init__.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/fusion/methods.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/params
      - src/fairrefuse/plan.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/storage.py
      - src/fairrefuse/study/commands.py
      - src/fairrefuse/study/ignoring.py
    outs:
      - data/plan

  ingest:
    cmd: sh stages/run ingest
    params: [modalities, folds, split_seed, data.source, data.path, data.attribute, reading, simulated]
    deps:
      - ${data.path}
      - data/plan/source
      - stages/ingest.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/tables.py
      - src/fairrefuse/ingest
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/ingest.py
      - src/fairrefuse/params/simulated.py
      - src/fairrefuse/reading
      - src/fairrefuse/registry.py
      - src/fairrefuse/sources
      - src/fairrefuse/storage.py
    outs:
      - data/samples.parquet: {push: false}
      - data/splits.parquet: {push: false}
      - data/features: {push: false}
      - data/pooled: {push: false}
      - data/findings.json: {push: false}

  own_predictions:
    foreach: ${own_predictions}
    do:
      cmd: sh stages/run own_predictions ${key}
      params: [own_predictions]
      deps:
        - ${item}
        - data/samples.parquet
        - data/splits.parquet
        - stages/own_predictions.py
        - stages/run
        - src/fairrefuse/__init__.py
        - src/fairrefuse/errors.py
        - src/fairrefuse/fairness/consistency.py
        - src/fairrefuse/fairness/estimate.py
        - src/fairrefuse/fairness/groups.py
        - src/fairrefuse/fairness/intervals.py
        - src/fairrefuse/fairness/predictions.py
        - src/fairrefuse/features/neighbours.py
        - src/fairrefuse/features/pooled.py
        - src/fairrefuse/features/recording.py
        - src/fairrefuse/features/scaling.py
        - src/fairrefuse/layout.py
        - src/fairrefuse/params/base.py
        - src/fairrefuse/params/ingest.py
        - src/fairrefuse/params/report.py
        - src/fairrefuse/params/simulated.py
        - src/fairrefuse/reading
        - src/fairrefuse/report/own.py
        - src/fairrefuse/report/study.py
        - src/fairrefuse/report/user_table.py
        - src/fairrefuse/storage.py
      outs:
        - data/evaluation/own/${key}.parquet: {push: false}

  train:
    matrix:
      modality: ${modalities}
      variant: ${methods}
    cmd: sh stages/run train ${item.modality} ${item.variant}
    params: [lr, batch_size, epochs, seeds, encoder, train]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/features/${item.modality}.parquet
      - data/plan/variants/${item.variant}
      - stages/run
      - stages/train.py
      - src/fairrefuse/__init__.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/features/tables.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/models
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/training.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/storage.py
      - src/fairrefuse/training
    outs:
      - data/checkpoints/${item.modality}/${item.variant}: {push: false}
      - data/curves/${item.modality}-${item.variant}.csv

  embed:
    matrix:
      modality: ${modalities}
    cmd: sh stages/run embed ${item.modality}
    params: [seeds, methods]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/features/${item.modality}.parquet
      - data/checkpoints/${item.modality}
      - data/plan/variants
      - stages/embed.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/features/tables.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/models
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/methods.py
      - src/fairrefuse/params/training.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/storage.py
      - src/fairrefuse/training
    outs:
      - data/embeddings/${item.modality}: {push: false}

  cross_attention:
    foreach: ${cross_attention}
    do:
      cmd: sh stages/run cross_attention ${item}
      params: [lr, batch_size, epochs, seeds, modalities, encoder, train]
      deps:
        - data/samples.parquet
        - data/splits.parquet
        - data/features
        - data/plan/variants/${item}
        - stages/cross_attention.py
        - stages/run
        - src/fairrefuse/__init__.py
        - src/fairrefuse/embedded.py
        - src/fairrefuse/errors.py
        - src/fairrefuse/features/recording.py
        - src/fairrefuse/features/scaling.py
        - src/fairrefuse/features/tables.py
        - src/fairrefuse/layout.py
        - src/fairrefuse/models
        - src/fairrefuse/params/base.py
        - src/fairrefuse/params/training.py
        - src/fairrefuse/registry.py
        - src/fairrefuse/roster.py
        - src/fairrefuse/storage.py
        - src/fairrefuse/training
      outs:
        - data/checkpoints/cross_attention/${item}: {push: false}
        - data/curves/cross_attention-${item}.csv
        - data/embeddings/cross_attention/${item}: {push: false}

  consistency:
    matrix:
      modality: ${modalities}
    cmd: sh stages/run consistency ${item.modality}
    params: [seeds, methods, consistency]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/pooled/${item.modality}.parquet
      - data/embeddings/${item.modality}
      - stages/consistency.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/consistency.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/neighbours.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/methods.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/storage.py
    outs:
      - data/consistency/${item.modality}: {push: false}

  refnet:
    cmd: sh stages/run refnet
    params: [seeds, modalities, methods, cross_attention, baselines, consistency.sweep, fusion]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/pooled
      - data/embeddings
      - data/consistency
      - data/plan/rules
      - stages/refnet.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/consistency.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/neighbours.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/fusion
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/fusion.py
      - src/fairrefuse/params/methods.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/rules
      - src/fairrefuse/storage.py
    outs:
      - data/fusion: {push: false}
      - data/predictions.parquet: {push: false}
      - data/evaluation/without_modality.parquet: {push: false}
      - data/evaluation/methods.json

  probe:
    cmd: sh stages/run probe
    params: [seeds, modalities, methods]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/embeddings
      - stages/probe.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/methods.py
      - src/fairrefuse/probe.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/storage.py
    outs:
      - data/evaluation/probe.parquet: {push: false}

  export:
    cmd: sh stages/run export
    params: [seeds, modalities, methods, data.source, data.attribute, reading, consistency.k, model]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/pooled
      - data/checkpoints
      - data/consistency
      - data/fusion
      - stages/export.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/consistency.py
      - src/fairrefuse/deploy/card.py
      - src/fairrefuse/deploy/export.py
      - src/fairrefuse/deploy/model.py
      - src/fairrefuse/deploy/novelty.py
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/neighbours.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/fusion/evidence.py
      - src/fairrefuse/fusion/methods.py
      - src/fairrefuse/fusion/protocol.py
      - src/fairrefuse/fusion/threshold.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/export.py
      - src/fairrefuse/params/fusion.py
      - src/fairrefuse/params/ingest.py
      - src/fairrefuse/params/methods.py
      - src/fairrefuse/params/simulated.py
      - src/fairrefuse/params/training.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/roster.py
      - src/fairrefuse/storage.py
      - src/fairrefuse/training/blueprint.py
      - src/fairrefuse/training/checkpoint.py
    outs:
      # It holds a neighbour bank. `fairrefuse share` sets this to true.
      - data/model: {push: false}

  report:
    cmd: sh stages/run report
    params:
      [modalities, lr, batch_size, epochs, split_seed, data.attribute, data.reference, consistency.k, report, own_predictions]
    deps:
      - data/samples.parquet
      - data/splits.parquet
      - data/findings.json
      - data/pooled
      - data/predictions.parquet
      - data/evaluation
      - stages/report.py
      - stages/run
      - src/fairrefuse/__init__.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/fairness
      - src/fairrefuse/features/neighbours.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
      - src/fairrefuse/features/scaling.py
      - src/fairrefuse/layout.py
      - src/fairrefuse/params/base.py
      - src/fairrefuse/params/report.py
      - src/fairrefuse/report
      - src/fairrefuse/spreadsheet.py
      - src/fairrefuse/storage.py
    outs:
      - reports
    metrics:
      - metrics/performance.json: {cache: false}
      - metrics/fairness.json: {cache: false}
      - metrics/validation.json: {cache: false}

plots:
  - data/curves: {x: epoch, y: loss, template: stages/lines.json}
  - reports/plots/roc.csv: {x: false_positive_rate, y: true_positive_rate, template: stages/lines.json}
  - reports/plots/calibration.csv: {x: predicted, y: observed, template: stages/lines.json}

artifacts:
  model:
    path: data/model
    type: model
    desc: One fitted method, for `fairrefuse predict`. Its CARD.md says which.
