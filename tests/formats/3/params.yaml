# `fairrefuse parameters` describes every key in full.
format: 3  # The version of this file's format
lr: 0.002  # Adam's learning rate
batch_size: 32  # Samples in a batch
epochs: 2   # The most epochs to train for
seeds:                  # The seeds of training
- 0
folds: 2  # Folds by person
partitions: 1  # How many times the folds are drawn
fold_by: null  # A column, such as site, whose values are left out in turn
split_by: person  # person asks about new people
split_date: null  # The first day that a test window may hold, if `split_by` is time
split_seed: 0  # The seed of the split
modalities: [labs, steps]  # The modalities to use
extract: {}  # The modalities that are made from recordings, each with its settings

data:
  source: table  # simulated, nhanes, table, dvlog, daic-woz, e-daic, lmvd or a plugin
  path: lab                   # The source's folder or file
  attribute: gender  # The column whose groups are debiased and audited
  reference: null  # The group that the others are measured against

methods:  # Each debiasing variant, with the fusion rules to join it to
  plain:
  - plus
cross_attention: []  # Variants of the model that reads all modalities at once
baselines: [logistic, demographics, last_score, conditions]  # logistic, length, and, where the data allow, demographics, last_score and conditions

encoder:
  sequences: summaries  # The encoder of frames: transformer, summaries or a plugin
  rows: mlp  # The encoder of one-row modalities: mlp or a plugin
  width: 8   # The width of tokens, of the embedding and of the MLP
  heads: 2  # The transformer's attention heads
  layers: 1  # The transformer's layers
  feed_forward: 8   # The width of the transformer's feed-forward layers
  dropout: 0.1  # The dropout rate
  dropout_at: residuals  # residuals, or everywhere
  max_frames: 596  # The most frames that an encoder reads at once
  long_sequences: windows  # windows averages over a longer recording; cut keeps its start

train:
  balanced: true  # Weight both classes equally
  balance_lengths: true  # Where a recording's length predicts the label, weight that away in training
  patience: 6  # Epochs without improvement before stopping
  cross_fit: false # Train five networks, so that every training person has a held-out score
  precision: float32  # float32, or bfloat16 for mixed precision
  threads: 1  # Threads for each network
  deterministic: true  # Use only repeatable GPU kernels

consistency:
  k: 5  # The number of neighbours, for RefNet and for the metric
  space: embedding  # Where RefNet's neighbours are found: embedding, or the pooled inputs
  soft: false  # Compare probabilities instead of decisions
  search: exact  # exact, or approximate for large cohorts
  sweep: []  # More values of k

fusion:
  rows: validation # Who fits the rules: validation, train, or cross_fit
  balanced: true  # Weight both classes equally
  threshold: argmax  # argmax cuts at 0.5; balanced_accuracy maximises that metric
  balance_lengths: true  # Where a recording's length predicts the label, weight that away in fusion
  plus:
    experts: [ridge, plain_ridge, curves, trees]  # The learners that are blended with the encoders: ridge, plain_ridge, curves, trees, or plugins
    strength: 1.0  # 0 leaves the groups' gap, 1 closes it, and up to 2 overshoots
    frontier: [0.0, 0.5, 1.5]  # More strengths, for the report
    attributes: []  # More columns to correct, besides `data.attribute`
    smoothing: 0.0  # The neighbours' share of a score
    recall: null  # The recall to aim for

report:
  tracked: [fairrefuse, fairrefuse_plus, stacking, ensemble, constant]  # The methods in metrics/
  comparisons:  # Only these yield claims, so name them before you look
  - {method: fairrefuse, against: stacking, figure: balanced_accuracy}
  - {method: fairrefuse, against: stacking, figure: equalised_odds}
  - {method: fairrefuse_plus, against: fairrefuse, figure: balanced_accuracy}
  - {method: fairrefuse_plus, against: fairrefuse, figure: equalised_odds}
  baseline: stacking  # The method that exploratory comparisons are made against
  attributes: null  # More columns to audit
  prevalence: null  # Also give predictive values where this share of people is positive
  validation: [auc, auc_within_groups, balanced_accuracy, equalised_odds]  # The keys of metrics/validation.json

own_predictions: {}  # Your own methods, each as a name and a file of predictions
cohorts: {}  # Other labelled cohorts to judge the model on, each as a name and a folder

plugins:
  sources: {}  # Each source plugin's own parameters, under its name
  extractors: {}  # The same, for extractors
  encoders: {}  # The same, for encoders
  variants: {}  # The same, for debiasing variants
  rules: {}  # The same, for fusion rules

model:
  method: null  # The method to export

reading:
  subjects_file: null  # The table of labels and groups
  id_column: sample_id  # The column of the samples' ids
  person_column: null  # The column that says whose each sample is
  visit_column: null  # The column that tells a person's samples apart, where they have no ids of their own
  modality_columns: {}  # Modalities made of some columns of a table, by name or shell pattern, as in `{sleep: [bed*, naps]}`
  text_model: null  # The sentence model for a modality whose columns are free text: a hub name or a folder
  long_columns: null  # In a long table, the column that says what was measured and that of its value
  label_column: phq9  # The column of labels or scores
  label_items: []  # A questionnaire's items, whose sum is the score, in place of `label_column`
  reversed_items: []  # Those of the items that score in reverse
  prorate: 0  # How many items may be unanswered
  positive_label: null  # The label that means depressed
  cutoff: 10  # The lowest score that counts as depressed
  score_range: null  # The lowest and highest possible score
  groups: {}  # Names for coded groups, by column
  female_code: null  # Which of two numbers means female
  bands: {}  # Bands for a numeric attribute
  missing: []  # Codes for missing values: `CODE` in every column, or `COLUMN=CODE`
  not_missing: []  # Values that only look like missing codes: `VALUE` or `COLUMN=VALUE`
  categories: []  # Features whose values are categories, whatever they hold
  ignore: []  # Columns, sheets and files to leave unused
  keep: []  # Columns to use though a check sets them aside
  accept: []  # Kinds of finding that should not stop the run
  where: {}  # Keep only the rows with these values, as of one REDCap event
  time_column: null  # The column that orders a sample's rows
  time_format: null  # How times are written
  label_time: date  # The column that says when each label was taken
  window: 7d  # The stretch before its label that a sample sees
  gap: null  # The time from a window's end to its label, as in `7d`
  time_zone: null  # Where the study took place, as in `Europe/Berlin`
  usual_level: false  # Add each feature's difference from that person's own earlier mean
  trim_padding: false  # Cut rows of zeros from both ends of every recording, also where they are not clearly padding
  encoding: utf-8  # The encoding of text tables, such as cp1252
  decimal: auto  # The decimal mark: auto, point or comma
  label_rule: score  # Where the DAIC corpora's labels come from: score, or the binary flag
  audio_features: []  # A corpus's sets of audio features
  visual_features: []  # A corpus's sets of visual features
  rate: 1.0  # The most frames a second
  array_rate: 1.0  # Rows a second in files without times
  min_confidence: 0.7  # Faces that were found with less confidence are masked
  participant_only: true  # Keep only the participant's turns in DAIC-WOZ
  gender_file: gender.csv  # For LMVD, your table of sample_id and gender
  strict: false  # Stop instead of leaving out a sample or an unreadable file

simulated:
  people: 80   # The cohort's size
  seed: 0  # Another seed draws new people from the same population
  female_share: 0.66  # The share of women
  prevalence: 0.45  # The prevalence before the effect of gender
  median_frames: 12  # The median length of a recording
  length_spread: 0.68  # The standard deviation of log length
  gender_base_rate: 0.8  # The effect of gender on the rate of depression
  gender_shift: 2.0  # The effect of gender on the features
  gender_signal: 0.6  # The signal of depression that differs by gender
  shared_signal: 1.0  # The signal of depression that both genders share
  dynamic_signal: 1.2  # The signal of depression in how the features change
  quality_spread: 0.4  # The standard deviation of log recording quality
  lost_frames: 0.15  # The share of visual frames that are masked
  lost_faces: 0.09  # The share of people without video
  visits: 1  # Each person's weekly questionnaires
  lasting_share: 0.6  # The share of severity's variance that lasts
  between_signal: 1.0  # The signal of a person's lasting severity
  within_signal: 0.5  # The signal of a week's departure from it
  age_effect: 0.3  # The effect of age on severity, in standard deviations of each
  age_signal: 1.0  # The effect of age on the features
  lost_days: 0.15  # The share of days without features
