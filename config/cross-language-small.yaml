# The cross-language paper's questions in four languages, sized for two cores: see docs/results.md.
name: cross-language-small
compare_with: cross-language
note: One epoch over 20,000 pairs, translated by t5-small (de, fr) and Apertium (es).
seeds: [0, 1]

catalog:
  translators:
    t5-small-greedy: {engine: t5, model: google-t5/t5-small, beam: 1, licence: Apache 2.0}

nli:
  source: nyu-mll/multi_nli
  gold: facebook/xnli
  max_rows: {train: 20000, matched: 3000, mismatched: 1000, gold: 500}
  transfer_splits: [dev, test]
  translators: [t5-small-greedy, apertium]
  corpora:
    cli-4: {languages: [en, de, fr, es]}
    cli-3-de: {from: cli-4, hold_out: de}
    multi-mono: {languages: [en, de, fr, es], pairing: same}
    mnli: {languages: [en]}
  runs:
    - encoder: minilm
      training_preset: transformers
      train_on: [cli-4, multi-mono, cli-3-de, mnli]
      evaluate_on: [cli-4]
      epochs: 1
      learning_rate: 1e-4
      warmup: 0.1
    - encoder: xlm-r-base
      training_preset: transformers
      train_on: [cli-4, multi-mono]
      evaluate_on: [cli-4]
      seeds: [0]
      epochs: 1
      batch_size: 16
      learning_rate: 1e-5
      warmup: 0.1
