# docs/parameters.md describes every key. `fairrefuse use` rewrites the source's settings.
format: 1

lr: 0.002
batch_size: 32
epochs: 30
seeds: [0]
folds: 0  # 0: the source's own split, or one seeded split
fold_by: null  # a column such as site: each of its values is left out in turn
split_seed: 0
modalities: [audio, visual]

# The modalities that are made from recordings. docs/recordings.md lists their keys.
extract: {}
data:
  source: simulated
  path: stages/no-path.txt
  attribute: gender
  reference: null  # null: the largest group

# Each debiasing variant, with the fusion rules to join it to. cid + refnet is `fairrefuse`,
# and plain + plus is `fairrefuse_plus`.
methods:
  plain: [stacking, ensemble, plus]
  cid: [refnet]
cross_attention: []  # variants of the model that reads all modalities at once
baselines: [logistic]  # and length; constant is always there

encoder:
  sequences: transformer  # or summaries
  rows: mlp
  width: 32
  heads: 4
  layers: 1
  feed_forward: 64
  dropout: 0.1
  dropout_at: residuals  # or everywhere
  max_frames: 596
  long_sequences: windows  # or cut

train:
  balanced: true
  balance_lengths: true  # where a recording's length predicts the label, weight that away
  patience: 6
  cross_fit: false
  precision: float32  # or bfloat16
  threads: 1
  deterministic: true

consistency:
  k: 5
  space: embedding  # or inputs
  soft: false
  search: exact  # or approximate
  sweep: []  # further values of k, each a method

fusion:
  rows: validation  # or train, cross_fit
  balanced: true
  threshold: argmax  # or balanced_accuracy
  balance_lengths: true
  plus:
    strength: 1.0  # 0 leaves the groups' gap, 1 closes it
    frontier: [0.0, 0.5, 1.5]  # further strengths, for the report
    attributes: []  # to correct besides data.attribute
    smoothing: 0.0
    recall: null  # null: the threshold maximises balanced accuracy

report:
  tracked: [fairrefuse, fairrefuse_plus, stacking, ensemble, constant]
  comparisons:  # only these yield claims, so name them before you look
    - {method: fairrefuse, against: stacking, figure: balanced_accuracy}
    - {method: fairrefuse, against: stacking, figure: equalised_odds}
    - {method: fairrefuse_plus, against: fairrefuse, figure: balanced_accuracy}
    - {method: fairrefuse_plus, against: fairrefuse, figure: equalised_odds}
  baseline: stacking
  attributes: null  # null: up to three of the source's other attributes
  prevalence: null  # also give predictive values where this share of people is positive
  validation: null  # the keys of metrics/validation.json; null: all

own_predictions: {}  # name: file
cohorts: {}  # name: folder of another labelled cohort, to judge the model on

plugins:  # each plugin's own parameters, under its name
  sources: {}
  extractors: {}
  encoders: {}
  variants: {}
  rules: {}

model:
  method: null  # null: fairrefuse_plus, or else fairrefuse

reading:
  subjects_file: null
  id_column: sample_id
  person_column: null
  label_column: label
  positive_label: null
  cutoff: null
  score_range: null
  groups: {}  # as in {sex: {1: male, 2: female}}
  female_code: null
  bands: {}  # as in {age: [40, 60]}
  missing: []  # as in [-99, phq9=99]
  not_missing: []  # values that only look like such codes
  cleaning: {}  # training finds the codes and padding of each modality that is not listed
  categories: []
  ignore: []  # columns and files
  keep: []  # columns to use though a check sets them aside
  accept: []  # kinds of finding that should not stop the run
  where: {}
  time_column: null
  time_format: null
  trim_padding: false
  encoding: utf-8
  decimal: auto
  label_rule: score
  audio_features: []
  visual_features: []
  rate: 1.0
  array_rate: 1.0
  min_confidence: 0.7
  participant_only: true
  gender_file: gender.csv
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
