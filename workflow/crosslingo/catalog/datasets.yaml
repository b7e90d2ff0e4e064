# What planning must know about a hub data set without reaching the hub.
nyu-mll/multi_nli:
  splits: {train: train, matched: validation_matched, mismatched: validation_mismatched}
  rows: {train: 392702, validation_matched: 9815, validation_mismatched: 9832}
  labels: &inference {"0": entailment, "1": neutral, "2": contradiction}
  credit: MultiNLI (Williams, Nangia and Bowman, 2018)
  licence: mostly the OANC licence; fiction is CC BY-SA 3.0, CC BY 3.0 or US public domain
facebook/xnli:
  config: all_languages
  rows: {train: 392702, validation: 2490, test: 5010}
  labels: *inference
  credit: XNLI (Conneau and others, 2018)
  licence: CC BY-NC 4.0
nbel/EsCoLA:
  rows: {all: 9507}
  has_test_rows: false
  language: es
  credit: EsCoLA (Bel, Punsola and Ruiz-Fernández, 2024)
  licence: CC BY 4.0 in the paper; the hub page says CC BY-NC-SA 4.0
  categories:
    "1": Simple
    "2": Predicative
    "3": Adjuncts
    "4": Argument types
    "5": Argument alternations
    "6": Binding pronouns
    "7": Wh-phenomena
    "8": Complement clauses
    "9": Auxiliaries, negation
    "10": Infinitival VPs
    "11": Complex NPs and APs
    "12": S-syntax
    "13": Determiners
    "14": Spanish phenomena
