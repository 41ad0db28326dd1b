# DVC does not follow imports, so each stage lists its code. A study lists the code's hashes, in stages/*.lock.
# Outputs that hold or derive from per-person rows have `push: false`.
stages:
  validate:
    cmd: sh stages/run validate
    params:
      - params.yaml:
    deps: [plugins, .gitignore, stages/validate.py, stages/run, src/fairrefuse/core/commands.py, src/fairrefuse/core/errors.py,
      src/fairrefuse/core/ignoring.py, src/fairrefuse/core/library.py, src/fairrefuse/core/paths.py, src/fairrefuse/core/registry.py,
      src/fairrefuse/core/storage.py, src/fairrefuse/core/yaml_limits.py, src/fairrefuse/data/extractors, src/fairrefuse/data/sources,
      src/fairrefuse/debiasing, src/fairrefuse/encoders/__init__.py, src/fairrefuse/encoders/mlp.py,
      src/fairrefuse/encoders/summaries.py, src/fairrefuse/encoders/transformer.py, src/fairrefuse/fusion/methods.py,
      src/fairrefuse/fusion/rules, src/fairrefuse/params, src/fairrefuse/pipeline/validate.py]
    outs: [data/plan, data/extracted/extractors.txt]

  extract:
    foreach: ${extract}
    do:
      cmd: sh stages/run extract ${key}
      params: [extract, modalities, data.source, data.path, reading.id_column, reading.encoding, reading.decimal,
        reading.ignore, plugins.extractors]
      deps: ["${data.path}", data/extracted/extractors.txt, stages/extract.py, stages/run, src/fairrefuse/core, src/fairrefuse/data,
        src/fairrefuse/params/base.py, src/fairrefuse/params/extract.py, src/fairrefuse/params/ingest.py,
        src/fairrefuse/params/simulated.py, src/fairrefuse/pipeline/extract.py]
      outs:
        - data/extracted/${key}: {push: false}

  ingest:
    cmd: sh stages/run ingest
    params: [modalities, folds, fold_by, split_seed, data.source, data.path, data.attribute, reading, extract, simulated,
      plugins.sources, plugins.extractors]
    deps: ["${data.path}", data/plan/sources, data/extracted, stages/ingest.py, stages/run, src/fairrefuse/core, src/fairrefuse/data,
      src/fairrefuse/params/base.py, src/fairrefuse/params/extract.py, src/fairrefuse/params/ingest.py,
      src/fairrefuse/params/simulated.py, src/fairrefuse/pipeline/ingest.py]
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
      deps: ["${item}", data/samples.parquet, data/splits.parquet, stages/own_predictions.py, stages/run,
        src/fairrefuse/core/errors.py, src/fairrefuse/core/neighbours.py, src/fairrefuse/core/paths.py, src/fairrefuse/core/pooled.py,
        src/fairrefuse/core/recording.py, src/fairrefuse/core/scaling.py, src/fairrefuse/core/storage.py,
        src/fairrefuse/core/summaries.py, src/fairrefuse/core/yaml_limits.py, src/fairrefuse/data/account.py,
        src/fairrefuse/data/choices.py, src/fairrefuse/data/cohort.py, src/fairrefuse/data/formats,
        src/fairrefuse/evaluation/consistency.py, src/fairrefuse/evaluation/effective_size.py, src/fairrefuse/evaluation/estimate.py,
        src/fairrefuse/evaluation/groups.py, src/fairrefuse/evaluation/intervals.py, src/fairrefuse/evaluation/predictions.py,
        src/fairrefuse/params/base.py, src/fairrefuse/params/extract.py, src/fairrefuse/params/ingest.py,
        src/fairrefuse/params/report.py, src/fairrefuse/params/simulated.py, src/fairrefuse/pipeline/own_predictions.py,
        src/fairrefuse/pipeline/results/artifacts.py]
      outs:
        - data/evaluation/own/${key}.parquet: {push: false}

  train:
    matrix: {modality: "${modalities}", variant: "${methods}"}
    cmd: sh stages/run train ${item.modality} ${item.variant}
    params: [lr, batch_size, epochs, seeds, encoder, train, plugins.encoders, plugins.variants]
    deps: [data/samples.parquet, data/splits.parquet, "data/features/${item.modality}.parquet", data/plan/encoders,
      "data/plan/variants/${item.variant}", stages/train.py, stages/run, src/fairrefuse/core, src/fairrefuse/debiasing/cid.py,
      src/fairrefuse/debiasing/head.py, src/fairrefuse/encoders, src/fairrefuse/params/base.py, src/fairrefuse/params/training.py,
      src/fairrefuse/pipeline/train.py, src/fairrefuse/training]
    outs:
      - data/checkpoints/${item.modality}/${item.variant}: {push: false}
      - data/curves/${item.modality}-${item.variant}.csv

  embed:
    matrix: {modality: "${modalities}"}
    cmd: sh stages/run embed ${item.modality}
    params: [seeds, methods]
    deps: [data/samples.parquet, data/splits.parquet, "data/features/${item.modality}.parquet", "data/checkpoints/${item.modality}",
      data/plan/encoders, data/plan/variants, stages/embed.py, stages/run, src/fairrefuse/core, src/fairrefuse/debiasing/cid.py,
      src/fairrefuse/debiasing/head.py, src/fairrefuse/encoders, src/fairrefuse/params/base.py, src/fairrefuse/params/methods.py,
      src/fairrefuse/params/training.py, src/fairrefuse/pipeline/train.py, src/fairrefuse/training]
    outs:
      - data/embeddings/${item.modality}: {push: false}

  cross_attention:
    foreach: ${cross_attention}
    do:
      cmd: sh stages/run cross_attention ${item}
      params: [lr, batch_size, epochs, seeds, modalities, encoder, train, plugins.encoders, plugins.variants]
      deps: [data/samples.parquet, data/splits.parquet, data/features, data/plan/encoders, "data/plan/variants/${item}",
        stages/cross_attention.py, stages/run, src/fairrefuse/core, src/fairrefuse/debiasing/cid.py, src/fairrefuse/debiasing/head.py,
        src/fairrefuse/encoders, src/fairrefuse/params/base.py, src/fairrefuse/params/training.py, src/fairrefuse/pipeline/train.py,
        src/fairrefuse/training]
      outs:
        - data/checkpoints/cross_attention/${item}: {push: false}
        - data/curves/cross_attention-${item}.csv
        - data/embeddings/cross_attention/${item}: {push: false}

  consistency:
    matrix: {modality: "${modalities}"}
    cmd: sh stages/run consistency ${item.modality}
    params: [seeds, methods, consistency]
    deps: [data/samples.parquet, data/splits.parquet, "data/pooled/${item.modality}.parquet", "data/embeddings/${item.modality}",
      stages/consistency.py, stages/run, src/fairrefuse/core, src/fairrefuse/fusion/consistency.py, src/fairrefuse/params/base.py,
      src/fairrefuse/params/methods.py, src/fairrefuse/pipeline/consistency.py]
    outs:
      - data/consistency/${item.modality}: {push: false}

  refnet:
    cmd: sh stages/run refnet
    params: [seeds, modalities, methods, cross_attention, baselines, consistency.sweep, fusion, plugins.rules]
    deps: [data/samples.parquet, data/splits.parquet, data/pooled, data/embeddings, data/consistency, data/plan/rules,
      stages/refnet.py, stages/run, src/fairrefuse/core, src/fairrefuse/fusion, src/fairrefuse/params/base.py,
      src/fairrefuse/params/fusion.py, src/fairrefuse/params/methods.py, src/fairrefuse/pipeline/fuse.py]
    outs:
      - data/fusion: {push: false}
      - data/predictions.parquet: {push: false}
      - data/evaluation/without_modality.parquet: {push: false}
      - data/evaluation/methods.json

  probe:
    cmd: sh stages/run probe
    params: [lr, batch_size, epochs, seeds, folds, fold_by, split_seed, modalities, data.source, data.path, data.attribute,
      methods, cross_attention, baselines, encoder, train, consistency, fusion, plugins, model, reading, extract, simulated]
    deps: [data/samples.parquet, data/splits.parquet, data/embeddings, data/features, data/pooled, data/checkpoints, data/consistency,
      data/fusion, data/plan, data/extracted, stages/probe.py, stages/run, src/fairrefuse/__init__.py, src/fairrefuse/core,
      src/fairrefuse/data/formats/delimited.py, src/fairrefuse/data/formats/files.py, src/fairrefuse/data/formats/limits.py,
      src/fairrefuse/data/media/pretrained.py, src/fairrefuse/debiasing/cid.py, src/fairrefuse/debiasing/head.py,
      src/fairrefuse/encoders, src/fairrefuse/evaluation/composition.py, src/fairrefuse/evaluation/effective_size.py,
      src/fairrefuse/evaluation/estimate.py, src/fairrefuse/evaluation/groups.py, src/fairrefuse/evaluation/importance.py,
      src/fairrefuse/evaluation/intervals.py, src/fairrefuse/evaluation/predictions.py, src/fairrefuse/evaluation/ranking.py,
      src/fairrefuse/fusion, src/fairrefuse/model, src/fairrefuse/params, src/fairrefuse/pipeline/export.py,
      src/fairrefuse/pipeline/importance, src/fairrefuse/pipeline/probe.py, src/fairrefuse/training]
    outs:
      - data/evaluation/probe.parquet: {push: false}
      - data/evaluation/importance.json

  export:
    cmd: sh stages/run export
    params: [lr, batch_size, epochs, seeds, folds, fold_by, split_seed, modalities, data.source, data.path, data.attribute,
      methods, cross_attention, baselines, encoder, train, consistency, fusion, plugins, model, reading, extract, simulated]
    deps: [data/predictions.parquet, data/evaluation/importance.json, data/samples.parquet, data/splits.parquet, data/features,
      data/pooled, data/checkpoints, data/consistency, data/fusion, data/plan, data/extracted, stages/export.py, stages/run,
      src/fairrefuse/__init__.py, src/fairrefuse/core, src/fairrefuse/data/formats/delimited.py, src/fairrefuse/data/formats/files.py,
      src/fairrefuse/data/formats/limits.py, src/fairrefuse/data/media/pretrained.py, src/fairrefuse/data/splits.py,
      src/fairrefuse/debiasing/cid.py, src/fairrefuse/debiasing/head.py, src/fairrefuse/encoders,
      src/fairrefuse/evaluation/composition.py, src/fairrefuse/fusion, src/fairrefuse/model, src/fairrefuse/params,
      src/fairrefuse/pipeline/consistency.py, src/fairrefuse/pipeline/export.py, src/fairrefuse/pipeline/fuse.py,
      src/fairrefuse/pipeline/refit.py, src/fairrefuse/pipeline/train.py, src/fairrefuse/training]
    outs:
      # Some methods store a row for each person. `fairrefuse share` sets this to true.
      - data/model: {push: false}

  report:
    cmd: sh stages/run report
    params: [modalities, lr, batch_size, epochs, split_seed, fold_by, data.attribute, data.reference, consistency.k, report,
      own_predictions]
    deps: [data/samples.parquet, data/splits.parquet, data/findings.json, data/pooled, data/predictions.parquet, data/evaluation,
      data/model, stages/report.py, stages/run, src/fairrefuse/__init__.py, src/fairrefuse/core, src/fairrefuse/evaluation,
      src/fairrefuse/params/base.py, src/fairrefuse/params/report.py, src/fairrefuse/pipeline/report.py,
      src/fairrefuse/pipeline/results, src/fairrefuse/report]
    # What persists is not deleted before a run, as users keep files there. Uncached, a draft outlives `dvc exp run` too.
    outs:
      - reports/report.html: {persist: true}
      - reports/results.json: {persist: true}
      - reports/plots/roc.csv: {persist: true}
      - reports/plots/calibration.csv: {persist: true}
      - reports/.dvcignore: {persist: true}
      - reports/tables: {persist: true}
      - reports/figures: {persist: true}
      - reports/paper: {persist: true, cache: false}
    metrics:
      - metrics/performance.json: {cache: false}
      - metrics/fairness.json: {cache: false}
      - metrics/validation.json: {cache: false}

  evaluate:
    foreach: ${cohorts}
    do:
      cmd: sh stages/run evaluate ${key}
      params: [cohorts, data.reference, report]
      deps: ["${item}", data/model, data/samples.parquet, data/plan, data/extracted/extractors.txt, stages/evaluate.py, stages/run,
        src/fairrefuse/__init__.py, src/fairrefuse/core, src/fairrefuse/data, src/fairrefuse/debiasing/cid.py,
        src/fairrefuse/debiasing/head.py, src/fairrefuse/encoders, src/fairrefuse/evaluation, src/fairrefuse/fusion,
        src/fairrefuse/model, src/fairrefuse/params, src/fairrefuse/pipeline/evaluate, src/fairrefuse/pipeline/predict.py,
        src/fairrefuse/pipeline/report.py, src/fairrefuse/pipeline/results, src/fairrefuse/report, src/fairrefuse/training]
      outs:
        - reports/cohorts/${key}/report.html: {persist: true}
        - reports/cohorts/${key}/results.json: {persist: true}
        - reports/cohorts/${key}/plots/roc.csv: {persist: true}
        - reports/cohorts/${key}/plots/calibration.csv: {persist: true}
        - reports/cohorts/${key}/.dvcignore: {persist: true}
        - reports/cohorts/${key}/tables: {persist: true}
        - reports/cohorts/${key}/figures: {persist: true}
        - reports/cohorts/${key}/paper: {persist: true, cache: false}

plots:
  - data/curves: {x: epoch, y: loss, template: stages/lines.json}
  - reports/plots/roc.csv: {x: false_positive_rate, y: true_positive_rate, template: stages/lines.json}
  - reports/plots/calibration.csv: {x: predicted, y: observed, template: stages/lines.json}

artifacts:
  model: {path: data/model, type: model, desc: One fitted method for `fairrefuse predict`. Its CARD.md says which.}
