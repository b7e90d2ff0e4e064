# "Massively Cross-Language Understanding", in full. It needs days of GPU time: see docs/papers.md.
name: cross-language-paper
compare_with: cross-language

nli:
  source: nyu-mll/multi_nli
  gold: facebook/xnli
  # The paper used translate-shell. These two can be pinned; NLLB-200 is for non-commercial use.
  translators: [nllb-200, madlad-400]
  # What the paper did, where the default is sounder.
  split_by: row
  overlap: keep
  bleu_tokenizer: paper
  transfer_splits: [dev, test]
  corpora:
    cli-15: {languages: xnli-15}
    cli-93: {languages: cli-93}
    cli-93-mbert: {from: cli-93, covered_by: mbert, drop_uncovered: both}
    cli-14-ur: {from: cli-15, hold_out: ur}
    cli-14-sw: {from: cli-15, hold_out: sw}
    cli-14-es: {from: cli-15, hold_out: es}
    multi-mono: {languages: xnli-15, pairing: same, train_from: facebook/xnli}
    mnli: {languages: [en]}
  runs:
    - encoder: mbert
      training_preset: transformers
      train_on: [cli-15, cli-93-mbert]
      evaluate_on: [cli-15, cli-93-mbert]
      learning_rate: 2e-5
    - encoder: xlm-r-base
      training_preset: transformers
      train_on: [cli-15, cli-93, multi-mono, cli-14-ur, cli-14-sw, cli-14-es, mnli]
      evaluate_on: [cli-15, cli-93, cli-93-mbert]
      learning_rate: 5e-6
