# How this study's data is read. `fairrefuse use` writes this file, and `fairrefuse check` shows it.
# To correct a decision, edit it here: an edit overrules what fairrefuse infers, and the report names it.
# The checks for leaks come afterwards, and may still set a listed feature aside.
# Leave `inferred` alone. It is how an edit is told from a change in the data.
format: 3
subjects:
  id: pid
  person: pid
  visit: date
  label: phq9
modalities:
  labs:
    id: pid
    sequence: false
    features: [iron, diet=mixed, diet=vegan]
    missing:
      iron: [-99.0]
  steps:
    id: pid
    sequence: true
    time: [date]
    features: [steps]
    missing: {}
    padded: false
    least_coverage: 0.25
inferred:
  subjects.id: 9a8f2a91
  subjects.person: 9a8f2a91
  subjects.visit: e9a1b694
  subjects.label: 25e39e90
  labs.id: 9a8f2a91
  labs.sequence: fcbcf165
  labs.features: 834ddd5b
  steps.id: 9a8f2a91
  steps.sequence: b5bea41b
  steps.time: b1b1eb09
  steps.features: 56d5b82b
  labs.missing: 389472ef
  steps.missing: 44136fa3
  steps.padded: fcbcf165
  steps.least_coverage: a30a0433
