# DVC does not follow imports, so each stage lists the packages that it loads. stages/code.yaml says where they are.
# Outputs that hold or derive from per-person rows have `push: false`.
vars: [stages/code.yaml]

stages:
  validate:
    cmd: sh stages/run validate
    params:
      - params.yaml:
    deps: [plugins, .gitignore, stages/validate.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/fusion", "${code}/steps"]
    outs: [data/plan, data/extracted/extractors.txt]

  extract:
    foreach: ${extract}
    do:
      cmd: sh stages/run extract ${key}
      params: [extract, modalities, data.source, data.path, reading.id_column, reading.encoding, reading.decimal,
        reading.modality_columns, reading.person_column, reading.visit_column, reading.label_column, reading.label_items,
        reading.label_time, reading.positive_label, reading.groups, reading.bands, reading.time_format,
        reading.ignore, plugins.extractors]
      deps: ["${data.path}", data/extracted/extractors.txt, stages/extract.py, stages/run,
        "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/recordings", "${code}/sources",
        "${code}/steps"]
      outs:
        - data/extracted/${key}: {push: false}

  ingest:
    cmd: sh stages/run ingest
    params: [modalities, folds, partitions, fold_by, split_by, split_date, split_seed, data.source, data.path, data.attribute, reading, extract, simulated,
      plugins.sources, plugins.extractors, report.attributes]
    deps: ["${data.path}", reading.yaml, data/plan/sources, data/extracted, stages/ingest.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/recordings", "${code}/sources",
      "${code}/steps"]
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
        "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/assessment", "${code}/steps"]
      outs:
        - data/evaluation/own/${key}.parquet: {push: false}

  train:
    matrix: {modality: "${modalities}", variant: "${methods}"}
    cmd: sh stages/run train ${item.modality} ${item.variant}
    params: [lr, batch_size, epochs, seeds, encoder, train, plugins.encoders, plugins.variants]
    deps: [data/samples.parquet, data/splits.parquet, "data/features/${item.modality}.parquet", data/plan/encoders,
      "data/plan/variants/${item.variant}", "data/pooled/${item.modality}.parquet", stages/train.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/steps"]
    outs:
      - data/checkpoints/${item.modality}/${item.variant}: {push: false}
      - data/curves/${item.modality}-${item.variant}.csv

  embed:
    matrix: {modality: "${modalities}"}
    cmd: sh stages/run embed ${item.modality}
    params: [seeds, methods]
    deps: [data/samples.parquet, data/splits.parquet, "data/features/${item.modality}.parquet",
      "data/pooled/${item.modality}.parquet", "data/checkpoints/${item.modality}", data/plan/encoders, data/plan/variants,
      stages/embed.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/steps"]
    outs:
      - data/embeddings/${item.modality}: {push: false}

  cross_attention:
    foreach: ${cross_attention}
    do:
      cmd: sh stages/run cross_attention ${item}
      params: [lr, batch_size, epochs, seeds, modalities, encoder, train, plugins.encoders, plugins.variants]
      deps: [data/samples.parquet, data/splits.parquet, data/features, data/plan/encoders, "data/plan/variants/${item}",
        data/pooled, stages/cross_attention.py, stages/run,
        "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/steps"]
      outs:
        - data/checkpoints/cross_attention/${item}: {push: false}
        - data/curves/cross_attention-${item}.csv
        - data/embeddings/cross_attention/${item}: {push: false}

  consistency:
    matrix: {modality: "${modalities}"}
    cmd: sh stages/run consistency ${item.modality}
    params: [seeds, methods, consistency]
    deps: [data/samples.parquet, data/splits.parquet, "data/pooled/${item.modality}.parquet",
      "data/embeddings/${item.modality}", data/plan/rules, stages/consistency.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/fusion", "${code}/steps"]
    outs:
      - data/consistency/${item.modality}: {push: false}

  refnet:
    cmd: sh stages/run refnet
    params: [seeds, modalities, methods, cross_attention, baselines, consistency.sweep, fusion, train.cross_fit,
      data.attribute, plugins.rules]
    deps: [data/samples.parquet, data/splits.parquet, data/findings.json, data/pooled, data/embeddings, data/consistency,
      data/plan/rules, stages/refnet.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/networks", "${code}/fusion", "${code}/steps"]
    outs:
      - data/fusion: {push: false}
      - data/predictions.parquet: {push: false}
      - data/evaluation/without_modality.parquet: {push: false}
      - data/evaluation/together.parquet: {push: false}
      - data/evaluation/with_attribute.parquet: {push: false}
      - data/evaluation/methods.json

  probe:
    cmd: sh stages/run probe
    params: [lr, batch_size, epochs, seeds, folds, fold_by, split_by, split_date, split_seed, modalities, data.source, data.path, data.attribute,
      methods, cross_attention, baselines, encoder, train, consistency, fusion, plugins, model, reading, extract, simulated]
    deps: [data/samples.parquet, data/splits.parquet, data/embeddings, data/features, data/pooled, data/checkpoints,
      data/consistency, data/fusion, data/plan, data/extracted, stages/probe.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/recordings", "${code}/networks",
      "${code}/fusion", "${code}/model", "${code}/assessment", "${code}/steps"]
    outs:
      - data/evaluation/probe.parquet: {push: false}
      - data/evaluation/importance.json

  export:
    cmd: sh stages/run export
    params: [lr, batch_size, epochs, seeds, folds, fold_by, split_by, split_date, split_seed, modalities, data.source, data.path, data.attribute,
      methods, cross_attention, baselines, encoder, train, consistency, fusion, plugins, model, reading, extract, simulated]
    deps: [data/predictions.parquet, data/evaluation/importance.json, data/samples.parquet, data/splits.parquet,
      data/features, data/pooled, data/checkpoints, data/consistency, data/fusion, data/plan, data/extracted,
      data/findings.json, stages/export.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/recordings", "${code}/networks",
      "${code}/fusion", "${code}/model", "${code}/assessment", "${code}/steps"]
    outs:
      # Some methods store a row for each person. `fairrefuse share` sets this to true.
      - data/model: {push: false}

  report:
    cmd: sh stages/run report
    params: [modalities, lr, batch_size, epochs, split_seed, fold_by, data.attribute, data.reference, consistency.k, report,
      own_predictions]
    deps: [data/samples.parquet, data/splits.parquet, data/findings.json, data/pooled, data/predictions.parquet,
      data/evaluation, data/model, stages/report.py, stages/run,
      "${code}/base", "${code}/config", "${code}/cohort", "${code}/assessment", "${code}/report", "${code}/steps"]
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
      params: [cohorts, data.reference, reading.accept, report]
      deps: ["${item}", data/model, data/samples.parquet, data/plan, data/extracted/extractors.txt, data/splits.parquet,
        data/pooled, stages/evaluate.py, stages/run,
        "${code}/base", "${code}/config", "${code}/cohort", "${code}/reading", "${code}/recordings", "${code}/sources",
        "${code}/networks", "${code}/fusion", "${code}/model", "${code}/assessment", "${code}/report", "${code}/steps"]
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
