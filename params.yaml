# docs/parameters.md describes every key. `fairrefuse use` rewrites the source's settings.
format: 1

lr: 0.002
batch_size: 32
epochs: 30
seeds: [0]
folds: 0  # 0: the source's own split, or one seeded split
split_seed: 0
modalities: [audio, visual]

data:
  source: simulated
  path: stages/no-path.txt
  attribute: gender
  reference: null  # null: the largest group

# Each debiasing variant, with the fusion rules to join it to. cid + refnet is `fairrefuse`.
methods:
  plain: [stacking, ensemble]
  cid: [refnet]

encoder:
  width: 32
  heads: 4
  layers: 1
  feed_forward: 64
  dropout: 0.1
  max_frames: 596
  long_sequences: cut  # or windows

train:
  balanced: true
  patience: 6
  cross_fit: false
  threads: 1

consistency:
  k: 5
  space: embedding  # or inputs
  soft: false

fusion:
  rows: validation  # or train, cross_fit
  balanced: true
  threshold: argmax  # or balanced_accuracy

report:
  tracked: [fairrefuse, stacking, ensemble, constant]

reading:
  id_column: sample_id
  label_column: label
  positive_label: null
  cutoff: null
  female_code: null
  decimal: auto
  strict: false

simulated:
  people: 961
  seed: 0
  female_share: 0.66
  prevalence: 0.45
  median_frames: 64
  length_spread: 0.68
  gender_base_rate: 0.8
  gender_shift: 2.0
  gender_signal: 0.6
  shared_signal: 1.0
  dynamic_signal: 1.2
  quality_spread: 0.4
  lost_frames: 0.15
  lost_faces: 0.09
