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
      - src/fairrefuse/layout.py
      - src/fairrefuse/params
      - src/fairrefuse/plan.py
      - src/fairrefuse/registry.py
      - src/fairrefuse/storage.py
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
    params: [seeds, modalities, methods, fusion]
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
      - src/fairrefuse/embedded.py
      - src/fairrefuse/errors.py
      - src/fairrefuse/features/pooled.py
      - src/fairrefuse/features/recording.py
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
      - data/evaluation/methods.json

  report:
    cmd: sh stages/run report
    params: [modalities, data.attribute, data.reference, consistency.k, report]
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
      - src/fairrefuse/storage.py
    outs:
      - reports
    metrics:
      - metrics/performance.json: {cache: false}
      - metrics/fairness.json: {cache: false}
      - metrics/validation.json: {cache: false}

plots:
  - data/curves: {x: epoch, y: loss, template: stages/lines.json}
